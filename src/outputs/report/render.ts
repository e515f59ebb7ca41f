import type { Report } from '../../core/report.ts';

export type Format = 'text' | 'json' | 'html';

/** The whole output, with its last line end. Each format loads only its own libraries. */
export async function renderReport(report: Report, format: Format): Promise<string> {
  switch (format) {
    case 'text':
      return (await import('./text/report.ts')).renderText(report);
    case 'json':
      return (await import('./json.ts')).renderJson(report);
    case 'html':
      return (await import('./html/ticket.ts')).renderTicket(report);
  }
}
