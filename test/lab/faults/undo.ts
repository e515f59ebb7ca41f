/** Ends a fault. Stopping the lab ends every fault too. */
export type Undo = () => Promise<void>;
