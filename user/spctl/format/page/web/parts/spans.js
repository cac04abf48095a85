// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each thread's spans in the selected range. */

const LANE = 16, TRACK_GAP = 5, MOST_LANES = 64;

/** The order is that of enum interval_kind. */
const SPAN_KINDS = ['scope', 'point', 'request', 'frame', 'gap'];

/** @typedef {{spans: number[], ends: number[]}} Lane */
/** @typedef {Header['tracks'][number] & {lanes: Lane[], y: number}} Track */

class Spans {
	/** @param {Page} page @param {Sections} data */
	constructor(page, data) {
		let first = 0;

		this.page = page;
		this.start = data.steps('span.start');
		this.length = data.amounts('span.length');
		this.name = data.ids('span.name');
		this.kind = data.ids('span.kind');
		this.unfinished = data.ids('span.unfinished');
		/** @type {Track[]} */
		this.tracks = page.model.header.tracks.map(track =>
			({ ...track, lanes: this.pack(first, first += track.spans), y: 0 }));
		this.tracks.sort((a, b) => Number(a.pid) - Number(b.pid) || Number(a.tid) - Number(b.tid));
		this.shown = this.tracks;
		this.surface = new Surface('spans', () => this.draw());
		this.axis = new Axis(page, this.surface, () => this.draw());
		this.axis.listen(event => this.hover(event), event => this.select(event));
	}

	/**
	 * Puts each span in the first lane that is free, which for a scope is its depth. The other kinds
	 * need not nest, and get lanes of their own below. What overflows the last lane is not drawn.
	 * @param {number} first
	 * @param {number} last
	 */
	pack(first, last) {
		/** @type {Lane[][]} */
		const bands = SPAN_KINDS.map(() => []);

		for (let span = first; span < last; span++) {
			const lanes = bands[this.kind[span]], start = this.start[span];
			let lane = lanes.find(({ ends }) => ends[ends.length - 1] <= start);

			if (!lane && lanes.length < MOST_LANES)
				lanes.push(lane = { spans: [], ends: [] });
			if (lane) {
				lane.spans.push(span);
				lane.ends.push(start + this.length[span]);
			}
		}
		return bands.flat();
	}

	/** Without a range, the timeline's axis serves both. */
	axisHeight() {
		return this.page.view.range ? AXIS_HEIGHT : 0;
	}

	build() {
		const { view, model } = this.page;
		const fields = /** @type {const} */ (['pid', 'tid', 'comm']);
		let y = this.axisHeight() + 3;

		this.axis.period = view.range || model.header;
		this.shown = this.tracks
			.filter(track => fields.every(field =>
				meets(view.where.filter(({ key }) => key === `@${field}`), track[field])))
			.map(track => ({ ...track, lanes: track.lanes.filter(lane => this.reaches(lane, this.axis.period)) }))
			.filter(track => track.lanes.length);
		for (const track of this.shown) {
			track.y = y;
			y += track.lanes.length * LANE + TRACK_GAP;
		}
		this.surface.setHeight(y);
	}

	/** @param {Lane} lane @param {Period} period */
	reaches({ spans, ends }, { from, to }) {
		return this.start[spans[lowerBound(ends, from)]] <= to;
	}

	draw() {
		const { colours } = this.page, context = this.surface.begin(colours);
		const { width, height, frame: { scrollTop } } = this.surface;

		for (const track of this.shown) {
			if (!this.surface.shows(track.y, track.lanes.length * LANE))
				continue;
			context.fillStyle = colours.line;
			context.fillRect(0, track.y - 3, width, 1);
			context.fillStyle = colours.dim;
			this.surface.write([`${track.tid} ${track.comm}`], 0, track.y + LANE / 2, this.axis.left - 6);
			track.lanes.forEach((lane, i) => this.drawLane(lane, track.y + i * LANE));
		}
		if (this.axisHeight())
			this.axis.drawTicks(scrollTop);
		this.axis.drawRange(this.axis.dragged, scrollTop, height);
	}

	/**
	 * Of the spans that end within one pixel, only the first is drawn.
	 * @param {Lane} lane
	 * @param {number} y
	 */
	drawLane({ spans, ends }, y) {
		const { axis, surface } = this, { context } = surface, { colours } = this.page;

		if (!surface.shows(y, LANE))
			return;
		for (let i = lowerBound(ends, axis.period.from); i < spans.length && this.start[spans[i]] <= axis.period.to;) {
			const x = Math.max(axis.xOf(this.start[spans[i]]), axis.left), name = this.nameOf(spans[i]);
			const width = Math.max(Math.min(axis.xOf(ends[i]), surface.width) - x, 1);
			const colour = SPAN_KINDS[this.kind[spans[i]]] === 'gap' ? colours.faded : colours.span(name);

			context.fillStyle = colour;
			context.fillRect(x, y, width > 3 ? width - 1 : width, LANE - 1);
			context.fillStyle = colours.ink(colour);
			if (width > 24)
				surface.write([name], x + 4, y + LANE / 2, width - 8);
			i = lowerBound(ends, axis.timeAt(x + width), i + 1);
		}
	}

	/** @param {number} span */
	nameOf(span) {
		return this.page.model.header.spanNames[this.name[span]];
	}

	/** @param {MouseEvent} event */
	spanAt(event) {
		const { x, y } = this.surface.point(event), time = this.axis.timeAt(x), slack = 2 * this.axis.perPixel();
		const track = this.shown.find(one => y >= one.y && y < one.y + one.lanes.length * LANE);

		if (!track || x < this.axis.left || y < this.surface.frame.scrollTop + this.axisHeight())
			return null;
		const { spans, ends } = track.lanes[Math.floor((y - track.y) / LANE)];
		const exact = spans[lowerBound(ends, time)];
		const span = this.start[exact] <= time ? exact : spans[lowerBound(ends, time - slack)];

		return this.start[span] <= time + slack ? { track, span } : null;
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const found = this.spanAt(event);

		if (!found) {
			hideTip();
			return;
		}
		const { track, span } = found, kind = SPAN_KINDS[this.kind[span]];

		showTip(event, plain('div.title', this.nameOf(span)),
			tipRow('Start', this.page.model.clock.moment(this.start[span], 1000)),
			kind !== 'point' && tipRow('Length', this.unfinished[span] ? 'not known' : timeText(this.length[span])),
			plain('div.more', plain('div', this.page.model.header.spanPlaces[this.name[span]]),
				`A ${kind} in thread ${track.tid} (${track.comm})`));
	}

	/**
	 * Narrows the view to a span's time and, unless it may have crossed to others, its thread.
	 * @param {MouseEvent} event
	 */
	select(event) {
		const found = this.spanAt(event);

		if (!found || !this.length[found.span])
			return;
		const from = this.start[found.span], where = this.page.view.where.filter(({ key }) => key !== '@tid');

		if (SPAN_KINDS[this.kind[found.span]] === 'scope')
			where.push({ key: '@tid', value: found.track.tid, negated: false });
		this.page.change({ range: { from, to: from + this.length[found.span] }, where });
	}
}
