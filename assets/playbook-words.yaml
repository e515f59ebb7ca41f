# The words that people use, for the search of playbooks.

# Each of these is read as its key, in a question and in a playbook alike. Endings such as -s, -ed and -ing do not matter.
synonyms:
  apiserver: [api server, kube apiserver, kube api server, kube api, kubeapi, kubernetes api, k8s api]
  master: [control plane node, controlplane node, master node, cp node, controller node, server node]
  node: [worker, worker node, minion]
  controller: [controller manager, kube controller manager, kcm]
  scheduler: [kube scheduler]
  balancer: [load balancer, loadbalancer, load balancing, lb]
  vip: [virtual ip, floating ip, kube vip]
  certificate: [cert, crt, pki]
  database: [db, datastore]
  memory: [ram, mem, rss]
  oom: [oomkilled, oom killed, oom killer, out of memory]
  notready: [not ready, unready, non ready]
  big: [large, huge, bloated, enormous]
  grow: [increase, growth, rise, climb, bigger, larger, swell]
  flood: [hammer, spam, bombard, pound, swamp]
  rollback: [roll back, go back, revert, rewind, undo]
  slow: [slowness, sluggish, latency, laggy, takes long, long time]
  hang: [hung, freeze, frozen, unresponsive, not responding, no response, does not respond, not answering]
  down: [dead, died, offline, outage]
  fail: [failure, not working, does not work, stopped working, broken, malfunction]
  cannot: [can not, cant, unable to, could not, wont, will not, does not, doesnt, couldnt]
  restart: [crashloop, crash loop, crash loop back, crashloopbackoff, crashlooping]
  start: [come up, startup, start up]
  recover: [recovery]
  replace: [replacement]
  backup: [back up, snapshot]
  expire: [expiry, expiration, ran out, lapsed, out of date, no longer valid]
  renew: [renewal, rotate, rotation]
  corrupt: [corruption, damaged]
  defrag: [defragment, defragmentation]
  compact: [compaction]
  timeout: [time out, timed out]
  unreachable: [not reachable, inaccessible, not accessible]
  clock: [ntp, chrony, time sync]
  power: [power outage, power loss, power off, power cut, power failure, blackout, unclean shutdown]
  diverge: [out of sync, inconsistent, inconsistency]
  frequent: [often, constantly, continuously, continually, repeatedly]

# What people call a fault, where its playbook calls it something else. `ID#Heading` is one task of a playbook.
playbooks:
  apiserver-cache-ahead: stale or deleted objects after an etcd restore, too large resource version
  apiserver-down: kubectl hangs, cannot connect to port 6443, connection refused, TLS handshake timeout, unreachable after a reboot
  apiserver-oom-killed: API server OOM, high memory usage, consumption grows, memory leak or spike
  apiserver-requests-failing: 500 internal server error, 503, 504 gateway timeout, unable to handle the request
  apiserver-requests-slow: kubectl apply or get is slow, high API latency
  apiserver-restarting: API server crashes, liveness probe failed
  apiserver-slow: kubectl slow, cluster slow, timeout
  apiserver-throttling: 429 too many requests, priority and fairness, APF, rate limit, max inflight
  apiservice-unavailable: kubectl top, metrics-server, metrics API not available, namespace stuck terminating, discovery of server APIs fails, HPA
  balancer-backend-failing: haproxy or nginx backend, kubectl fails intermittently, HA failover fails when one master is down or rebooted
  balancer-down: haproxy, keepalived, nginx, VIP hangs, is unreachable or fails, control plane endpoint
  balancer-slow: haproxy, VIP slow
  capi-machine-stalled: CAPI machine stuck in provisioning, pending or deleting
  certificate-expired: x509, renew, kubectl unauthorized, must be logged in, cluster down after one year
  certificate-expiring: renew certificates, check expiration
  certificate-rejected: x509 signed by unknown authority, bad certificate, SAN is not valid for this IP, TLS verify fails
  client-access-wrong: unauthorized, forbidden, must be logged in, provide credentials, localhost 8080
  client-connection-slow: every kubectl command is slow on one machine
  client-dns-or-proxy: no such host, name lookup, cannot resolve, proxyconnect
  client-overload: API server high CPU usage or load, too many list or watch requests, noisy operator, flood
  client-side-throttling: kubectl waited, QPS and burst
  component-start-failed: etcd or API server cannot start, static pod crashloopbackoff, master fails after a reboot or an upgrade, kubeadm init waits
  controller-down: pods stuck in Pending, not scheduled, deployment creates no pods, scheduler unhealthy
  controller-lease-lost: scheduler or controller manager leader election lost, failed to renew lease
  datastore-unavailable: etcdserver request timed out, API server cannot connect to etcd, context deadline exceeded
  etcd-alarm: NOSPACE, database full, space exceeded, read-only
  etcd-backup-stopped: backup job fails, no recent backup
  etcd-clock-drift: clock skew, time difference
  etcd-cluster-id-mismatch: cluster ID mismatch
  etcd-data-corrupt: etcd panics after a power loss, corrupt database, WAL or snap file, bbolt
  etcd-even-members: two masters, four members, how many
  etcd-filled-by: etcd too big, database size grows, too many events, secrets or objects
  etcd-fragmented: defrag, shrink or reduce the database size, reclaim disk space
  etcd-large-requests: request is too large, expensive range
  etcd-leader-flapping: frequent leader election, leader changed, missed heartbeat
  etcd-member-down: etcd unhealthy, stopped or unreachable, master down
  etcd-member-isolated: network partition, split brain, cannot reach a peer on port 2380
  etcd-member-lagging: follower falls behind, cannot catch up
  etcd-members-diverged: members out of sync, different revisions or hashes
  etcd-membership-wrong: kubeadm join control plane, learner, master cannot join or rejoin, member already bootstrapped or removed, stale member
  etcd-memory-outlier: etcd high memory usage, leak, OOM
  etcd-no-quorum: lost quorum, no leader, majority or two of three masters down, recover the cluster after a power loss
  etcd-not-compacting: database size grows, old revisions
  etcd-quota-near: etcd too big, database file grows, size limit, raise quota-backend-bytes
  etcd-restarting: etcd crashes
  etcd-slow-disk: fsync, fdatasync, IOPS, high disk IO, iowait, SSD, storage latency, late heartbeat
  etcd-slow-requests: etcd slow, took too long, performance
  etcdctl#Replace a member: replace, recover or rebuild a failed, lost or dead master, remove and add again
  etcdctl#Restore etcd: restore from a backup, roll back, restore an old backup, disaster recovery, recover the cluster or its only master
  etcdctl#Take a snapshot: backup etcd
  kubespray-failed: ansible task error, cluster.yml
  master-cpu-starved: high CPU usage or load on a master, steal
  master-disk-full: no space left on device
  master-in-maintenance: drain, cordon, patch or safely reboot a master
  master-memory-low: master OOM, high memory usage
  master-would-not-start: master cannot start after a reboot
  master-reset: kubeadm reset, master wiped or reinstalled, stale etcd member
  node-kubelet-stopped: kubelet inactive dead, kubelet service stopped or disabled
  node-kubelet-unreachable: kubectl logs or exec hangs, port 10250 blocked, error dialing backend
  node-api-unreachable: kubelet cannot connect to the API server or register, node not found
  node-cgroup-mismatch: cgroup driver, systemd, cgroupfs
  node-cni-missing: network plugin not ready or not initialized, calico, flannel, cilium, pod sandbox, pods stuck in ContainerCreating
  node-cri-unavailable: containerd, docker or CRI-O is down or not running
  node-disk-pressure: pods evicted, node disk full, ephemeral storage, image garbage collection
  node-fix-not-persistent: fails again after a reboot
  node-inotify-exhausted: too many open files
  node-many-not-ready: all, every or several nodes at once
  node-network-lost: kubelet stopped posting node status, node unreachable or unknown
  node-not-ready: NotReady status or state, kubelet stopped
  node-swap-on: kubelet cannot start after a reboot
  peer-network-loss: MTU, dropped packets
  peer-network-slow: etcd across regions or data centers, round trip time
  service-account-key-differs: invalid bearer token, pods get 401 unauthorized
  sql-datastore-slow: kine, SQLite, MySQL, Postgres
  stored-object-unreadable: cannot list or decrypt secrets, encryption key
  webhook-failing: cannot create pods, admission webhook blocks or breaks the cluster, Gatekeeper, Kyverno, cert-manager
  webhook-slow: admission webhook timeout, slow pod creation
  workload-slow-failover: pods not rescheduled or evicted when a node is down, five minutes
