import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Host, Site } from '../host.ts';
import { createAuthority, type Authority, type Credentials } from '../pki.ts';
import { etcdProgram, type EtcdVersion } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import { asFlags, type RunOptions } from '../run.ts';
import { waitFor } from '../wait.ts';
import { Member, type MemberSettings } from './member.ts';

export interface EtcdOptions {
  /** 1 to 7; 3 by default. */
  members?: number;
  etcd?: EtcdVersion;
  /** Mutual TLS by default; false gives plain HTTP. */
  tls?: boolean;
  /** Turns etcd's users on, with `root` as the only one. */
  auth?: boolean;
  /** They come last, so they override the lab's own. */
  etcdFlags?: string[];
}

export interface Status {
  id: string;
  leaderId: string;
  version: string;
  revision: number;
  raftTerm: number;
  raftIndex: number;
  dbSize: number;
  dbSizeInUse: number;
}

/** IDs are uint64, which `JSON.parse` would round. */
const parseWithHexIds = (json: string) =>
  JSON.parse(
    json.replace(
      /"(ID|member_id|cluster_id|leader)":(\d+)/g,
      (_, key, id) => `"${key}":"${BigInt(id).toString(16)}"`,
    ),
  );

export class EtcdCluster<H extends Host = Host> {
  readonly site: Site<H>;
  readonly members: Member<H>[] = [];
  readonly version: EtcdVersion;
  readonly ca: Authority;
  /** A client certificate. The servers ignore it when TLS is off. */
  readonly tls: Credentials;
  /** Set when auth is on. */
  login?: { user: string; password: string };
  readonly #settings: MemberSettings;
  #made = 0;

  constructor(site: Site<H>, { etcd = '3.5', tls = true, etcdFlags = [] }: EtcdOptions) {
    this.site = site;
    this.version = etcd;
    this.ca = createAuthority(join(site.scope.dir, 'pki/etcd'), 'etcd-ca');
    this.tls = this.ca.issue({ commonName: 'lab-client', usage: 'client' });
    this.#settings = {
      version: etcd,
      flags: etcdFlags,
      tls: tls ? { authority: this.ca, client: this.tls } : undefined,
    };
  }

  get secure(): boolean {
    return this.#settings.tls !== undefined;
  }

  get endpoints(): string[] {
    return this.members.map((member) => member.clientUrl);
  }

  /** Counts from 1, as the names do. */
  member(number: number): Member<H> {
    const member = this.members.find(({ name }) => name === `etcd${number}`);
    if (!member) throw new Error(`There is no member etcd${number}`);
    return member;
  }

  /** `--endpoints` and the credentials, for etcdctl and planeprobe alike. */
  flags(members: Member[] = this.members): string[] {
    return asFlags({
      endpoints: members.map((member) => member.clientUrl).join(','),
      ...(this.secure && { cacert: this.tls.ca, cert: this.tls.cert, key: this.tls.key }),
      user: this.login && `${this.login.user}:${this.login.password}`,
    });
  }

  /** Runs etcdctl against one member, or all that run, and returns what it prints. */
  async etcdctl(args: string[], options: RunOptions & { member?: Member } = {}): Promise<string> {
    const members = options.member ? [options.member] : this.members.filter((member) => member.running);
    const argv = [program(etcdProgram('etcdctl', this.version)), ...this.flags(members), ...args];
    return (await this.site.operator.exec(argv, options)).stdout;
  }

  async status(member: Member): Promise<Status> {
    const json = await this.etcdctl(['endpoint', 'status', '-w', 'json', '--command-timeout=5s'], { member });
    const { header, leader = '0', ...rest } = parseWithHexIds(json)[0].Status;
    return { ...rest, id: header.member_id, revision: header.revision, leaderId: leader };
  }

  /** Waits for a member that calls itself the leader. */
  leader(): Promise<Member<H>> {
    const leads = async (member: Member<H>) => {
      if ((await member.metric('etcd_server_is_leader')) !== 1) throw new Error(`${member.name} follows`);
      return member;
    };
    return waitFor(() => Promise.any(this.members.map(leads)), { what: 'a leader' });
  }

  async followers(): Promise<Member<H>[]> {
    const leader = await this.leader();
    return this.members.filter((member) => member !== leader);
  }

  async moveLeader(to: Member): Promise<void> {
    const leader = await this.leader();
    if (leader !== to) await this.etcdctl(['move-leader', to.id], { member: leader });
  }

  /** Waits until each of these answers a linearizable read. Learners never do. */
  async healthy(members: Member[] = this.members): Promise<void> {
    const read = (member: Member) =>
      this.etcdctl(['get', 'absent', '--command-timeout=2s', '-w', 'json'], { member });
    await Promise.all(members.map((member) => member.daemon.until(() => read(member))));
  }

  async #newMember(): Promise<Member<H>> {
    const number = ++this.#made;
    return new Member(
      this.site,
      await this.site.addHost(`master-${number}`),
      `etcd${number}`,
      this.#settings,
    );
  }

  async bootstrap({ members = 3, auth = false }: EtcdOptions): Promise<void> {
    if (!(members >= 1 && members <= 7)) throw new RangeError('A lab has 1 to 7 members');
    while (this.members.length < members) this.members.push(await this.#newMember());
    for (const member of this.members) member.launch(this.members, 'new');
    await Promise.all(this.members.map((member) => member.ready()));
    await this.healthy();
    await Promise.all(this.members.map(async (member) => (member.id = (await this.status(member)).id)));
    if (!auth) return;
    const password = randomBytes(9).toString('hex');
    await this.etcdctl(['user', 'add', `root:${password}`]);
    await this.etcdctl(['auth', 'enable']);
    this.login = { user: 'root', password };
  }

  /** Adds a member on a new host. With `start: false` it stays announced only, with no name or client URL. */
  async addMember({ learner = false, start = true } = {}): Promise<Member<H>> {
    const member = await this.#newMember();
    const args = [
      'member',
      'add',
      member.name,
      `--peer-urls=${member.peerUrl}`,
      `--learner=${learner}`,
      '-w',
      'json',
    ];
    member.id = parseWithHexIds(await this.#reconfigure(args)).member.ID;
    this.members.push(member);
    if (start) {
      member.launch(this.members, 'existing');
      await member.ready();
    }
    return member;
  }

  async promote(learner: Member): Promise<void> {
    await this.#reconfigure(['member', 'promote', learner.id]);
  }

  async removeMember(member: Member<H>): Promise<void> {
    const heir = this.members.find((other) => other !== member && other.running);
    if (heir && (await this.leader()) === member) await this.moveLeader(heir);
    await this.#reconfigure(['member', 'remove', member.id]);
    this.members.splice(this.members.indexOf(member), 1);
    if (member.running) await member.kill();
  }

  /** etcd refuses a change of membership until its peers have been connected for 5 s. */
  #reconfigure(args: string[]): Promise<string> {
    const attempt = async () => this.etcdctl(args, { member: await this.leader() });
    return waitFor(attempt, { what: args.join(' '), intervalMs: 500, timeoutMs: 30_000 });
  }
}
