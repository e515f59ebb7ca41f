import { existsSync, readFileSync } from 'node:fs';
import { signal } from './run.ts';
import { Hopeless, waitFor, type WaitOptions } from './wait.ts';

/** A server that tests stop and start, be it a plain process or a static pod. */
export abstract class Service {
  /** Changes take effect at the next start. */
  argv: string[];
  abstract readonly logFile: string;
  abstract readonly running: boolean;
  /** The program's ID as this process sees it. */
  abstract readonly pid: number | undefined;

  constructor(argv: string[]) {
    this.argv = argv;
  }

  abstract start(): void;
  /** Ends it and waits. It stays down until `start()`. */
  abstract kill(name?: NodeJS.Signals): Promise<void>;
  abstract thaw(): void;

  freeze(): void {
    const pid = this.pid;
    if (pid) signal(pid, 'SIGSTOP');
  }

  async restart(name?: NodeJS.Signals): Promise<void> {
    await this.kill(name);
    this.start();
  }

  log(): string {
    return existsSync(this.logFile) ? readFileSync(this.logFile, 'utf8') : '';
  }

  /** Like `waitFor`, but gives up once the server has ended, and shows the end of its log. */
  async until(condition: () => unknown, options?: WaitOptions): Promise<void> {
    const alive = () => {
      if (!this.running) throw new Hopeless(`${this.argv[0]} ended`);
      return condition();
    };
    await waitFor(alive, { what: `${this.argv[0]} to be ready`, ...options }).catch((error: Error) => {
      throw new Error(`${error.message}\n${this.logFile}:\n${this.log().slice(-3000)}`);
    });
  }
}
