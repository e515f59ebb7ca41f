import type { Controller, Controllers } from '../kubernetes/controllers.ts';
import type { Undo } from './undo.ts';

export async function stoppedController(controller: Controller): Promise<Undo> {
  await controller.daemon.kill();
  return () => controller.lead();
}

/** The scheduler gives its lease up when it is asked to stop, so each change takes only as long as its start. */
export async function changingHands({ scheduler }: Controllers, times: number): Promise<Undo> {
  for (let time = 0; time < times; time++) {
    await scheduler.daemon.kill('SIGTERM');
    await scheduler.lead();
  }
  // What has happened cannot be undone.
  return async () => {};
}
