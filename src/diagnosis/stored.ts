import { stateOf } from '../core/causes.ts';
import type { Finding } from '../core/report.ts';
import { findingTypes } from '../features/features.ts';

type Added = 'explainedBy' | 'sources' | 'began' | 'ended' | 'component' | 'resource' | 'state';
type Stored = Omit<Finding, Added> & { [Field in Added]?: Finding[Field] | undefined };

/** A finding that an earlier release stored lacks the fields that were added since. */
export function withNewFields(finding: Stored): Finding {
  const declared = findingTypes[finding.id]?.at ?? ['apiserver', 'calls'];
  const { component = declared[0], resource = declared[1] } = finding;
  const { explainedBy = [], sources = [], began = null, ended = null } = finding;
  const state = stateOf({ ...finding, ended });
  return { ...finding, component, resource, state, explainedBy, sources, began, ended };
}
