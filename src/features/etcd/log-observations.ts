export const fileKinds = {};
