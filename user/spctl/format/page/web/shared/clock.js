/* Names moments: by the seconds since a run began, and in any other recording by the local time of day. */

const SECOND = 1e9, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const CLOCK_STEPS = [
	...[SECOND, MINUTE].flatMap(unit => [1, 2, 5, 10, 15, 30].map(count => count * unit)),
	...[1, 2, 3, 6, 12].map(count => count * HOUR),
];

class Clock {
	/** @param {Header} header */
	constructor(header) {
		this.header = header;
	}

	/**
	 * With the digits that tell steps apart.
	 * @param {number} ns since the start
	 * @param {number} step
	 */
	moment(ns, step) {
		const { byClock, startEpochMs, startRestNs } = this.header;
		const digits = clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9);

		if (!byClock)
			return `${(ns / SECOND).toFixed(digits)} s`;
		const sinceSecond = Math.round(ns) + startRestNs + startEpochMs % 1000 * 1e6;
		const time = dateText(startEpochMs - startEpochMs % 1000 + Math.floor(sinceSecond / 1e6)).slice(11);
		const fraction = String(sinceSecond % SECOND).padStart(9, '0').slice(0, digits);

		return step >= MINUTE ? time.slice(0, 5) : digits ? `${time}.${fraction}` : time;
	}

	/** @param {Period} range */
	range({ from, to }) {
		const step = Math.max((to - from) / 100, 1);

		return `${this.moment(from, step)} to ${this.moment(to, step)} (${timeText(to - from)})`;
	}

	/**
	 * Round moments of a period, with a name for each. Midnight is named by its date.
	 * @param {Period} period
	 * @param {number} least the time between two
	 */
	ticks({ from, to }, least) {
		const { byClock, startEpochMs, startRestNs } = this.header, ticks = [];
		const step = !byClock || least < SECOND ? roundStep(least) :
			CLOCK_STEPS.find(one => one >= least) || DAY * Math.max(roundStep(least / DAY), 1);

		for (let time = from; time <= to; time++) {
			/* For each anew, since summer time may begin or end. */
			const zoneMs = -60e3 * new Date(startEpochMs + time / 1e6).getTimezoneOffset();
			const offset = byClock ? (startEpochMs + zoneMs) % (DAY / 1e6) * 1e6 + startRestNs : 0;

			time = Math.ceil((time + offset) / step) * step - offset;
			const isMidnight = byClock && (time + offset) % DAY === 0;

			if (time <= to)
				ticks.push({ time, text: isMidnight ? this.date(time).slice(0, 10) : this.moment(time, step) });
			time += Math.floor(step / 2);
		}
		return ticks;
	}

	/** @param {number} ns since the start */
	date(ns) {
		return dateText(this.header.startEpochMs + Math.floor((ns + this.header.startRestNs) / 1e6));
	}

	/** The date and time of the start, with the zone in which the page gives times. */
	start() {
		return new Date(this.header.startEpochMs).toLocaleString('sv', { timeZoneName: 'shortOffset' });
	}
}
