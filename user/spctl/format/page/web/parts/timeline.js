// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The metric over time, stacked by the values of one key. */

const BAR_PIXELS = 4, SAMPLES_A_BAR = 32;

class Timeline {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.surface = new Surface('timeline', () => this.draw());
		this.axis = new Axis(page, this.surface, () => this.draw());
		/** @type {{name: string, value: number, bars: Float64Array}[]} from the bottom up */
		this.series = [];
		this.barCount = this.barTime = this.builtFor = 0;
		this.axis.listen(event => this.hover(event), () => page.change({ range: null }));
		this.surface.frame.addEventListener('keydown', event => this.press(event));
	}

	metric() {
		return this.page.model.metric(this.page.view.metric);
	}

	/** A bar holds enough samples not to flicker between none and one. */
	chooseBars() {
		const { header } = this.page.model, length = Math.max(header.to - header.from, 1);
		const isTime = header.metrics[0].unit === 'nanoseconds' && !this.metric().coarsest;
		const most = isTime ? length / (SAMPLES_A_BAR * header.sampleWeight) : Infinity;

		this.builtFor = this.surface.frame.clientWidth;
		this.barCount = Math.max(Math.floor(Math.min(this.builtFor / BAR_PIXELS, most)), 1);
		this.barTime = length / this.barCount;
	}

	build() {
		const { legend } = this.page, { key } = legend, other = key.values.length;
		const values = [...legend.values, other, NONE, UNKNOWN];
		const seriesOfValue = new Uint32Array(other).fill(legend.values.length);

		this.chooseBars();
		values.forEach((value, i) => seriesOfValue[value] = i);
		const seriesOfRow = key.valueOfRow().map(value => seriesOfValue[value]);
		const addUp = this.metric().isLevel ? this.addUpLevels : this.addUp;
		const bars = addUp.call(this, key.dimension.rowOfSample, seriesOfRow, values.length);

		this.series = values.map((value, i) => ({
			name: value === other ? 'other values' : key.text(value),
			value,
			bars: bars.subarray(i * this.barCount, (i + 1) * this.barCount),
		})).filter(series => sum(series.bars));
	}

	/**
	 * A wait is spread over its length.
	 * @param {Uint32Array} rows
	 * @param {Uint32Array} seriesOfRow
	 * @param {number} seriesCount
	 */
	addUp(rows, seriesOfRow, seriesCount) {
		const { samples: { time, length }, header: { from } } = this.page.model;
		const weights = this.page.chosen.atAnyTime, { barCount, barTime } = this;
		const bars = new Float64Array(seriesCount * barCount);

		for (let i = 0; i < weights.length; i++) {
			if (!weights[i])
				continue;
			const first = seriesOfRow[rows[i]] * barCount, start = (time[i] - from) / barTime;
			const span = length[i] / barTime;
			let bar = clamp(Math.floor(start), 0, barCount - 1);

			if (!span)
				bars[first + bar] += weights[i];
			for (; span && bar < Math.min(start + span, barCount); bar++)
				bars[first + bar] += weights[i] * (Math.min(start + span, bar + 1) - Math.max(start, bar)) / span;
		}
		return bars;
	}

	/**
	 * Each bar has the blocks that are live at its end.
	 * @param {Uint32Array} rows
	 * @param {Uint32Array} seriesOfRow
	 * @param {number} seriesCount
	 */
	addUpLevels(rows, seriesOfRow, seriesCount) {
		const { samples: { time, until }, header: { from, to } } = this.page.model;
		const weights = this.page.chosen.atAnyTime, { barCount, barTime } = this;
		const bars = new Float64Array(seriesCount * barCount);
		const barAt = (/** @type {number} */ moment) => Math.floor((moment - from) / barTime);

		for (let i = 0; i < weights.length; i++) {
			const first = seriesOfRow[rows[i]] * barCount;

			bars[first + clamp(barAt(time[i]), 0, barCount - 1)] += weights[i];
			if (until[i] < to)
				bars[first + clamp(barAt(until[i]), 0, barCount - 1)] -= weights[i];
		}
		for (let i = 1; i < bars.length; i++)
			bars[i] += i % barCount ? bars[i - 1] : 0;
		return bars;
	}

	/** What the bars' heights count. */
	unit() {
		const metric = this.metric();

		if (metric.coarsest)
			return metric.isLevel ? metric.noun : `${metric.noun} a second`;
		return {
			nanoseconds: metric.countsSamples ? 'CPUs' : 'threads', bytes: 'bytes a second', count: 'events a second',
		}[metric.unit];
	}

	/** @param {number} weight in one bar */
	rate(weight) {
		const { isLevel, unit } = this.metric();

		return isLevel ? weight : weight / this.barTime * (unit === 'nanoseconds' ? 1 : 1e9);
	}

	draw() {
		if (this.builtFor !== this.surface.frame.clientWidth)
			this.build();
		const { colours, legend, view } = this.page, context = this.surface.begin(colours);
		const floor = this.surface.height - AXIS_HEIGHT, tops = new Float64Array(this.barCount);
		const stacked = this.series.map(({ bars }) => bars.map((weight, i) => tops[i] += this.rate(weight)));
		const most = 1.04 * (Math.max(...tops) || 1);
		const yOf = (/** @type {number} */ rate) => floor - (floor - 4) * rate / most;

		this.drawScale(most, yOf);
		for (let i = stacked.length - 1; i >= 0; i--) {
			context.fillStyle = legend.colour(colours, this.series[i].value);
			this.drawSteps(stacked[i].map(yOf), floor);
		}
		this.axis.drawTicks(floor);
		this.axis.drawRange(this.axis.dragged || view.range, 0, floor);
	}

	/** @param {number} most @param {(rate: number) => number} yOf */
	drawScale(most, yOf) {
		const { context, width } = this.surface, { colours } = this.page, step = roundStep(most / 3.5);
		const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
		const billions = this.metric().unit === 'bytes' ? 'G' : 'B';

		for (let tick = 0; tick * step <= most; tick++) {
			const y = Math.round(yOf(tick * step)), text = short.format(tick * step).replace('B', billions);

			context.fillStyle = colours.line;
			context.fillRect(this.axis.left - 4, y, width, 1);
			context.fillStyle = colours.dim;
			context.fillText(text, this.axis.left - 8 - context.measureText(text).width, tick ? Math.max(y, 6) : y - 5);
		}
	}

	/** @param {Float64Array} tops @param {number} floor */
	drawSteps(tops, floor) {
		const { context, width } = this.surface, step = (width - this.axis.left) / tops.length;

		context.beginPath();
		context.moveTo(this.axis.left, floor);
		tops.forEach((y, i) => {
			context.lineTo(Math.round(this.axis.left + i * step), y);
			context.lineTo(Math.round(this.axis.left + (i + 1) * step), y);
		});
		context.lineTo(width, floor);
		context.fill();
	}

	showKey() {
		const { colours, legend } = this.page;

		fill(byId('timeline-unit'), `${this.unit().replace(/^./, letter => letter.toUpperCase())} by`);
		fill(byId('timeline-key'), ...this.series.map(({ name, value }) =>
			element('span', { title: name }, swatch(legend.colour(colours, value)), name)));
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { model: { header, clock }, colours, legend } = this.page;
		const bar = Math.floor((this.axis.timeAt(this.surface.point(event).x) - header.from) / this.barTime);
		const time = header.from + bar * this.barTime;

		if (bar < 0 || bar >= this.barCount) {
			hideTip();
			return;
		}
		showTip(event,
			plain('div.title', `${clock.moment(time, this.barTime)}, in ${this.unit()}`),
			...this.series.filter(series => series.bars[bar]).reverse().map(({ name, value, bars }) =>
				tipRow(plain('span', swatch(legend.colour(colours, value)), name),
					this.rate(bars[bar]).toLocaleString('en', { maximumSignificantDigits: 3 }))),
			header.startEpochMs > 0 && plain('div.more', clock.date(time)));
	}

	/**
	 * Left and right move the range; up and down narrow and widen it.
	 * @param {KeyboardEvent} event
	 */
	press(event) {
		const { model: { header }, view } = this.page, { from, to } = view.range || header;
		/** @type {Record<string, number[]>} */
		const moves = { ArrowLeft: [-0.5, 1], ArrowRight: [0.5, 1], ArrowUp: [0.25, 0.5], ArrowDown: [-0.5, 2] };

		if (!moves[event.key] || event.altKey)
			return;
		const [shift, scale] = moves[event.key], length = Math.ceil((to - from) * scale);
		const start = Math.round(clamp(from + shift * (to - from), header.from, header.to - length));

		event.preventDefault();
		this.page.change({ range: length < header.to - header.from ? { from: start, to: start + length } : null });
	}
}
