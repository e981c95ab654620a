// What reports reveal. Every reader sees who holds what. What a job said, and where it listens, is for its viewers.
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { jobKeys } from '../../../../lib/config/keys/job.ts';
import { parseContainerId } from '../../../../lib/ids.ts';
import type { ApplicationReport, ContainerReport, JobEvent, Reason } from '../../../../lib/protocol/messages.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';
import type { State } from '../state.ts';
import { hasRight, type Right } from './rights.ts';

export class Disclosure {
  constructor(
    private readonly state: State,
    private readonly caller: Principal,
  ) {}

  application(report: ApplicationReport): ApplicationReport {
    const rights = { mayView: this.has(report.id, 'viewAcl'), mayModify: this.has(report.id, 'modifyAcl') };
    const notice = this.noticeFor(report.id);
    if (!notice) return { ...report, ...rights };
    const hidden = ({ diagnostics }: { diagnostics: string }) => ({
      diagnostics: diagnostics && notice.message,
      endpoint: undefined,
    });
    return {
      ...report,
      ...rights,
      ...hidden(report),
      reasons: report.reasons.length > 0 ? [notice] : [],
      attempts: report.attempts.map((attempt) => ({ ...attempt, ...hidden(attempt) })),
    };
  }

  container(report: ContainerReport): ContainerReport {
    const notice = this.noticeFor(parseContainerId(report.id).applicationId);
    return notice ? { ...report, diagnostics: report.diagnostics && notice.message, note: undefined } : report;
  }

  event(applicationId: string, event: JobEvent): JobEvent {
    const notice = this.noticeFor(applicationId);
    return notice ? { ...event, message: event.message && notice.message, counters: {} } : event;
  }

  private has(applicationId: string, right: Right): boolean {
    const application = this.state.applications.get(applicationId);
    return application !== undefined && hasRight(this.state, this.caller, application, right);
  }

  /** Undefined if nothing is withheld. Reading every report is what the monitor role is for. */
  private noticeFor(applicationId: string): Reason | undefined {
    const { role, user } = this.caller;
    if (role !== 'user' || this.has(applicationId, 'viewAcl')) return undefined;
    return explain({ code: 'DETAILS_WITHHELD', user, key: jobKeys.viewAcl.name });
  }
}
