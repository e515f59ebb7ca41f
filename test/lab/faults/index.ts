export { crashedApiServer, largeLists, oomKilledApiServer } from './apiserver.ts';
export * from './clients.ts';
export { filledBySecrets } from './storage.ts';
export { defragInProgress, frozenMember, killedMember, lostQuorum, noSpace } from './etcd.ts';
export { delay, firewall, mtuBlackHole, partition, pathLoss, peerPortLoss } from './network.ts';
export * from './nodes.ts';
export { fullDisk, slowDisk, stageMemory, starveCpu } from './resources.ts';
export { changingHands, stoppedController } from './controllers.ts';
export * from './control-plane.ts';
