/**
 * The part of an error about containerd's config that is safe to repeat. What follows it can quote the config,
 * which holds registry passwords. Valid both in JavaScript and for `sed -E`.
 */
export const configError = [
  'failed to (load|unmarshal) TOML:?( from)?( [A-Za-z0-9_./-]+[.]toml:)?( failed to unmarshal TOML:?)?' +
    '( at row [0-9]+ column [0-9]+:)?( [(][0-9]+, [0-9]+[)]:)?( toml:)?' +
    '( duplicated tables| table [A-Za-z0-9_.-]+ already exists| parsing error' +
    '| invalid (plugin key|disabled plugin|required plugin) URI| unsupported config version .[0-9]+.' +
    '| expected containerd config version equal to or less than .[0-9]+., got .[0-9]+.)?',
  'containerd: [(][0-9]+, [0-9]+[)]',
  'invalid (plugin key|disabled plugin) URI',
  'invalid (plugin|cri image) config',
  'Can.t convert',
].join('|');
