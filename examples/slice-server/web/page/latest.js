// Keeps one request on its way at most. Whatever was asked for meanwhile is forgotten, all but the latest.

const MILLISECONDS = { slow: 500, overdue: 6000, retry: 2000 };
const CONFLICT = 409;
export const SILENCE = "The server does not answer.";

export class Latest {
  /** @param {() => void} onChange called after each answer or failure, and when an answer becomes late */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {{url: string, use: (response: Response) => Promise<void>} | undefined} */
    this.wanted = undefined;
    this.answered = "";
    this.busy = false;
    this.slow = false;
    this.problem = "";
    /** The server shows another volume than the one that was asked about. */
    this.outdated = false;
    this.retry = 0;
  }

  /**
   * @param {string} url
   * @param {(response: Response) => Promise<void>} use
   */
  want(url, use) {
    const isNew = url !== this.wanted?.url;
    this.wanted = { url, use };
    if (isNew) this.send();
  }

  async send() {
    const request = this.wanted;
    if (this.busy || !request || (request.url === this.answered && !this.problem)) return;
    clearTimeout(this.retry);
    this.busy = true;
    const timers = [
      setTimeout(() => this.change({ slow: true }), MILLISECONDS.slow),
      setTimeout(() => this.change({ problem: SILENCE }), MILLISECONDS.overdue),
    ];
    try {
      const response = await fetch(request.url);
      if (response.ok) await request.use(response);
      this.problem = response.ok ? "" : await response.text();
      this.outdated = response.status === CONFLICT;
    } catch {
      this.problem = SILENCE;
    }
    timers.forEach(clearTimeout);
    this.answered = request.url;
    this.busy = false;
    // An answer that is late and out of date too leaves the page waiting.
    if (this.wanted?.url === request.url) this.slow = false;
    if (this.wanted?.url !== request.url) this.send();
    else if (this.problem) this.retry = setTimeout(() => this.send(), MILLISECONDS.retry);
    this.onChange();
  }

  /** @param {{slow?: boolean, problem?: string}} state */
  change(state) {
    Object.assign(this, state);
    this.onChange();
  }
}
