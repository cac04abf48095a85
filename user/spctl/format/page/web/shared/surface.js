// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A canvas that fills a scrolling element. However tall the drawing, only what shows is drawn. */

class Surface {
	/** @param {string} id @param {() => void} draw */
	constructor(id, draw) {
		this.frame = byId(id);
		this.canvas = document.createElement('canvas');
		this.sheet = plain('div', this.canvas);
		this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
		this.width = this.height = 0;
		this.frame.append(this.sheet);
		this.frame.addEventListener('scroll', draw);
		this.frame.addEventListener('wheel', hideTip, { passive: true });
		this.canvas.addEventListener('pointerleave', hideTip);
		new ResizeObserver(draw).observe(this.frame);
	}

	/** @param {number} height of the whole drawing */
	setHeight(height) {
		this.sheet.style.height = `${height}px`;
		this.frame.style.setProperty('--wanted', `${height}px`);
	}

	/**
	 * Clears it, and returns a context in the whole drawing's coordinates.
	 * @param {Colours} colours
	 */
	begin(colours) {
		const { canvas, context, frame } = this, scale = devicePixelRatio;

		this.width = frame.clientWidth;
		this.height = frame.clientHeight;
		canvas.style.width = `${this.width}px`;
		canvas.style.height = `${this.height}px`;
		canvas.width = Math.round(this.width * scale);
		canvas.height = Math.round(this.height * scale);
		context.setTransform(scale, 0, 0, scale, 0, -frame.scrollTop * scale);
		context.font = colours.font;
		context.textBaseline = 'middle';
		return context;
	}

	/** @param {number} y @param {number} height */
	shows(y, height) {
		return y + height > this.frame.scrollTop && y < this.frame.scrollTop + this.height;
	}

	/** @param {MouseEvent} event */
	point(event) {
		const { left, top } = this.canvas.getBoundingClientRect();

		return { x: event.clientX - left, y: event.clientY - top + this.frame.scrollTop };
	}

	/**
	 * Writes the first of the texts that fits, or else the start of the last.
	 * @param {string[]} texts
	 * @param {number} x
	 * @param {number} y
	 * @param {number} room
	 */
	write(texts, x, y, room) {
		const width = (/** @type {string} */ text) => this.context.measureText(text).width;
		let text = texts.find(whole => whole.length < room && width(whole) <= room);

		if (text === undefined) {
			const letters = [...texts[texts.length - 1].slice(0, room)];
			let count = Math.floor(letters.length * room / width(letters.join('')));

			count = Math.min(count, letters.length);
			do
				text = letters.slice(0, count).join('').replace(/…?$/, '…');
			while (width(text) > room && --count > 1);
			if (count < 2)
				return;
		}
		this.context.fillText(text, x, y);
	}
}
