export const thresholds = {
  lossPercent: [1, 'Ping loss that implicates a path: each lost packet stalls raft for 200 ms'],
  retransmitPercent: [2, 'Share of retransmitted segments on the peer sockets that implicates a path'],
  peerRttMs: [50, 'Peer round trip that implicates a path: half of a raft heartbeat'],
  throughputMbits: [100, 'Lowest throughput between masters: a 2 GiB snapshot then takes three minutes'],
} as const;
