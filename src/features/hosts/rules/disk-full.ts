import type { Rule } from '../../../core/rule.ts';
import { shareOf } from '../../../core/figure.ts';
import { bytes, percent } from '../../../core/format.ts';

export const diskFull: Rule = ({ window, limits }) =>
  window.masters.flatMap(({ name, disk }) => {
    const share = shareOf(disk?.freeBytes, disk?.totalBytes) ?? 100;
    // On a very large disk, a small share is still room for any database that etcd supports.
    if (!disk || share >= limits.diskFreePercent || disk.freeBytes > 16e9) return [];
    // etcd allocates each WAL file whole, at 64 MB.
    const exhausted = disk.freeBytes < 128e6;
    return {
      id: 'master-disk-full',
      subject: name,
      severity: exhausted ? 'critical' : 'warning',
      proof: exhausted ? 'unconfirmed' : 'no-effect',
      summary: `Only ${bytes(disk.freeBytes)} is free under etcd's data folder on ${name}.`,
      evidence: [`${disk.path}: ${percent(share)} of ${bytes(disk.totalBytes)} free`],
      next: "Free space there: old snapshots, images and logs. Delete nothing inside etcd's member folder.",
    };
  });
