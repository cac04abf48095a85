// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A time axis across a surface, on which dragging selects a range. */

const AXIS_HEIGHT = 18, LEAST_DRAG = 3;

class Axis {
	/** @param {Page} page @param {Surface} surface @param {() => void} draw */
	constructor(page, surface, draw) {
		this.page = page;
		this.surface = surface;
		this.draw = draw;
		/** The room for a scale or for threads' names, the same for both so that their times line up. */
		this.left = page.model.header.tracks.length ? 112 : 44;
		/** @type {Period} */
		this.period = page.model.header;
		/** @type {number | null} where the button went down */
		this.anchor = null;
		/** @type {Period | null} */
		this.dragged = null;
	}

	/** @param {(event: MouseEvent) => void} hover @param {(event: MouseEvent) => void} click */
	listen(hover, click) {
		const { canvas } = this.surface;

		canvas.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			this.anchor = this.surface.point(event).x;
			canvas.setPointerCapture(event.pointerId);
		});
		canvas.addEventListener('pointermove', event => this.drag(event) || hover(event));
		canvas.addEventListener('pointercancel', () => this.release());
		canvas.addEventListener('pointerup', event => {
			const range = this.dragged, pressed = this.anchor !== null;

			this.release();
			if (range && range.from < range.to)
				this.page.change({ range });
			else if (pressed)
				click(event);
		});
	}

	release() {
		this.anchor = this.dragged = null;
		this.draw();
	}

	/** @param {MouseEvent} event */
	drag(event) {
		const { x } = this.surface.point(event);

		if (this.anchor === null || (!this.dragged && Math.abs(x - this.anchor) < LEAST_DRAG))
			return false;
		this.dragged = this.rounded(this.timeAt(Math.min(x, this.anchor)), this.timeAt(Math.max(x, this.anchor)));
		showTip(event, this.page.model.clock.range(this.dragged));
		this.draw();
		return true;
	}

	/**
	 * With no more digits than a pixel is worth.
	 * @param {number} from
	 * @param {number} to
	 */
	rounded(from, to) {
		const step = 10 ** Math.max(Math.floor(Math.log10(this.perPixel())), 0);
		const round = (/** @type {number} */ time, /** @type {'floor' | 'ceil'} */ way) =>
			Math[way](clamp(time, this.period.from, this.period.to) / step) * step;

		return { from: round(from, 'floor'), to: round(to, 'ceil') };
	}

	perPixel() {
		return Math.max(this.period.to - this.period.from, 1) / Math.max(this.surface.width - this.left, 1);
	}

	/** @param {number} x */
	timeAt(x) {
		return this.period.from + (x - this.left) * this.perPixel();
	}

	/** @param {number} time */
	xOf(time) {
		return this.left + (time - this.period.from) / this.perPixel();
	}

	/** @param {number} y of its top */
	drawTicks(y) {
		const { context, width } = this.surface, { colours } = this.page;
		const { clock } = this.page.model, room = context.measureText(clock.moment(0, 90 * this.perPixel())).width;

		context.fillStyle = colours.panel;
		context.fillRect(0, y, width, AXIS_HEIGHT);
		for (const { time, text } of clock.ticks(this.period, Math.max(this.perPixel() * Math.max(room + 24, 90), 1))) {
			const x = Math.round(this.xOf(time));

			context.fillStyle = colours.line;
			context.fillRect(x, y, 1, AXIS_HEIGHT - 3);
			context.fillStyle = colours.dim;
			if (x + 4 + context.measureText(text).width < width)
				context.fillText(text, x + 4, y + AXIS_HEIGHT / 2 + 1);
		}
	}

	/**
	 * Veils what is outside the range.
	 * @param {Period | null} range
	 * @param {number} y
	 * @param {number} height
	 */
	drawRange(range, y, height) {
		if (!range)
			return;
		const { context, width } = this.surface, { colours } = this.page;
		const [from, to] = [range.from, range.to].map(time => clamp(this.xOf(time), this.left, width));

		context.globalAlpha = 0.7;
		context.fillStyle = colours.panel;
		context.fillRect(this.left, y, from - this.left, height);
		context.fillRect(to, y, width - to, height);
		context.globalAlpha = 1;
		context.strokeStyle = colours.accent;
		context.lineWidth = 1.5;
		context.strokeRect(from, y + 0.75, to - from - 0.75, height - 1.5);
	}
}
