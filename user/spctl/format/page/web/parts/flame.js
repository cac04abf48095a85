// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Draws the flame graph, with the root on top, and lets mouse and keys move in it. */

const ROW = 19, NARROWEST = 0.6;

/** @typedef {{box: Box, x: number, width: number, sides: (Box | undefined)[]}} Placed */

class Flame {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.surface = new Surface('flame', () => this.draw());
		/** @type {Box[]} the root, and in a diff those of its sides */
		this.roots = [];
		/** @type {Placed[][]} */
		this.rows = [];
		this.laidOutFor = 0;
		this.zoomDepth = 0;
		this.fullChange = 1;
		/** @type {Placed | undefined} */
		this.cursor = undefined;
		/** @type {WeakMap<Box, Line[]>} of the boxes that have been pointed at */
		this.lines = new WeakMap();
		this.listen();
	}

	listen() {
		const { canvas, frame } = this.surface;

		canvas.addEventListener('pointermove', event => this.point(this.boxAt(event), event));
		canvas.addEventListener('pointerleave', () => this.point(undefined));
		canvas.addEventListener('click', event => this.zoom(this.boxAt(event)));
		frame.addEventListener('keydown', event => this.press(event));
		frame.addEventListener('blur', () => this.point(undefined));
	}

	build() {
		const { model, view, chosen } = this.page, keys = view.group.map(name => model.key(name));

		this.roots = [chosen.samples, ...chosen.sides].map(samples =>
			rootBox({ model, keys, inverted: view.inverted, samples: samplesWithin(model, samples, view) }));
	}

	layOut() {
		const [root, ...sides] = this.roots, width = this.surface.frame.clientWidth;
		const zoomed = root.follow(this.page.view.zoom), cursor = this.cursor && this.cursor.box;
		/** @type {Placed[]} */
		let row = root.weight ? [{ box: root, x: 0, width, sides }] : [];

		this.zoomDepth = zoomed.depth;
		this.rows = [];
		while (row.length) {
			const id = this.page.view.zoom[this.rows.length];

			this.rows.push(row);
			row = this.rows.length > zoomed.depth ? row.flatMap(placeChildren) :
				[placeChild(row[0], /** @type {Box} */ (row[0].box.child(id)), 0, width)];
		}
		this.laidOutFor = width;
		this.cursor = cursor && (this.rows[cursor.depth] || []).find(placed => placed.box === cursor);
		this.surface.setHeight(this.rows.length * ROW);
		if (sides.length)
			this.fullChange = this.rows.flat().reduce(
				(most, placed) => Math.max(most, Math.abs(this.sureChange(placed))), 0.025 * zoomed.weight);
	}

	/**
	 * In a diff, what is compared, before and after.
	 * @param {Placed} placed
	 */
	amounts(placed) {
		return placed.sides.map((box, side) => this.page.chosen.compared(box ? box.weight : 0, side));
	}

	/**
	 * 0 if it may be chance.
	 * @param {Placed} placed
	 */
	sureChange(placed) {
		const amounts = this.amounts(placed);

		return this.page.chosen.measure.doubts(amounts) ? 0 : amounts[1] - amounts[0];
	}

	/** @param {Placed} placed */
	colour(placed) {
		const { box } = placed, { colours, search, model } = this.page;

		if (box instanceof RestBox)
			return colours.faded;
		if (search && box instanceof CallBox)
			return search.matches[box.id] ? colours.match : colours.faded;
		if (model.isDiff) {
			const change = this.sureChange(placed);

			return change ? colours.change(change / this.fullChange) : colours.unchanged();
		}
		if (box instanceof CallBox)
			return colours.frame(model.kind(box.frame()), box.name(), isInlined(box));
		return colours.group;
	}

	draw() {
		if (this.laidOutFor !== this.surface.frame.clientWidth)
			this.layOut();
		const context = this.surface.begin(this.page.colours);

		this.rows.forEach((row, depth) => {
			if (this.surface.shows(depth * ROW, ROW))
				row.forEach(placed => this.drawBox(context, placed));
		});
		if (this.cursor)
			outline(context, this.cursor, this.page.colours.text);
	}

	/** @param {CanvasRenderingContext2D} context @param {Placed} placed */
	drawBox(context, placed) {
		const { box, x, width } = placed, y = box.depth * ROW, { colours, model, view } = this.page;

		context.globalAlpha = box.depth < this.zoomDepth ? 0.55 : 1;
		context.fillStyle = this.colour(placed);
		context.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
		if (box instanceof CallBox && model.kind(box.frame()) === 'incomplete')
			hatch(context, placed);
		if (width > 24)
			this.drawName(context, placed);
		context.globalAlpha = 1;
		if (box instanceof CallBox && box.name() === view.selected)
			outline(context, placed, model.isDiff ? colours.ink('') : '#1d47c4');
		if (box === this.page.finder.current)
			outline(context, placed, colours.text);
	}

	/** @param {CanvasRenderingContext2D} context @param {Placed} placed */
	drawName(context, placed) {
		const { box, x, width } = placed, y = box.depth * ROW, { colours, legend, model } = this.page;
		const key = box instanceof GroupBox && box.key;
		const figure = model.isDiff ? this.page.chosen.measure.changeText(this.amounts(placed)) :
			shareText(box.weight / this.page.chosen.samples.total);
		let left = x + 5;

		if (key === legend.key && box.id > UNKNOWN && !model.isDiff && width > 60) {
			context.fillStyle = legend.colour(colours, box.id);
			context.fillRect(left, y + 5, 9, 9);
			left += 14;
		}
		context.font = (box instanceof GroupBox ? '600 ' : isInlined(box) ? 'italic ' : '') + colours.font;
		context.fillStyle = colours.ink(this.colour(placed));
		this.surface.write(key ? [box.name(), key.text(box.id)] : this.page.model.shortNames.all(box.name()),
			left, y + ROW / 2, x + width - 4 - left);
		const room = x + width - left - context.measureText(box.name()).width;

		if (room < context.measureText(figure).width + 24 || !box.parent || box instanceof RestBox)
			return;
		context.font = colours.font;
		context.globalAlpha *= 0.7;
		context.fillText(figure, x + width - 6 - context.measureText(figure).width, y + ROW / 2);
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const { x, y } = this.surface.point(event);

		return (this.rows[Math.floor(y / ROW)] || []).find(placed => x >= placed.x && x < placed.x + placed.width);
	}

	/** @param {Placed | undefined} placed @param {{clientX: number, clientY: number}} [near] */
	point(placed, near) {
		if (placed !== this.cursor) {
			this.cursor = placed;
			this.surface.canvas.style.cursor = placed ? 'pointer' : '';
			this.draw();
		}
		if (placed && near)
			showTip(near, ...describeBox(this, placed));
		else
			hideTip();
	}

	/** @param {Placed | undefined} placed */
	zoom(placed) {
		const box = placed && placed.box;

		if (box && !(box instanceof RestBox))
			this.page.change({ zoom: box.path(), selected: box instanceof CallBox ? box.name() : '' });
	}

	/** @param {Placed} from @param {string} key */
	neighbour(from, key) {
		const { depth, parent } = from.box, row = this.rows[depth];

		switch (key) {
		case 'ArrowUp':
			return (this.rows[depth - 1] || []).find(placed => placed.box === parent);
		case 'ArrowDown':
			return (this.rows[depth + 1] || []).find(placed => placed.box.parent === from.box);
		default:
			return row[row.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
		}
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.key === 'Enter')
			this.zoom(this.cursor);
		if (!event.key.startsWith('Arrow') || event.altKey || !this.rows.length)
			return;
		const from = this.cursor || this.rows[this.zoomDepth][0];

		event.preventDefault();
		this.goTo((this.neighbour(from, event.key) || from).box);
	}

	/**
	 * Scrolls to a box that is laid out, and describes it.
	 * @param {Box} box
	 */
	goTo(box) {
		const placed = (this.rows[box.depth] || []).find(one => one.box === box);
		const { frame } = this.surface, y = box.depth * ROW;

		if (!placed)
			return;
		frame.scrollTop = clamp(frame.scrollTop, y + 3 * ROW - frame.clientHeight, y - ROW);
		const { left, top } = frame.getBoundingClientRect();

		this.point(placed, { clientX: left + placed.x, clientY: top + y - frame.scrollTop + ROW / 2 });
	}

	/** Scrolls so that what the zoomed box calls is in sight. */
	reveal() {
		const { frame } = this.surface, y = this.zoomDepth * ROW;

		if (y < frame.scrollTop || y > frame.scrollTop + frame.clientHeight / 2)
			frame.scrollTop = y - 3 * ROW;
	}
}

/** @param {Box} box */
function isInlined(box) {
	return box instanceof CallBox && box.inlined > box.weight / 2;
}

/** @param {Placed} parent @param {Box} box @param {number} x @param {number} width @returns {Placed} */
function placeChild(parent, box, x, width) {
	return { box, x, width, sides: parent.sides.map(side => side && side.child(box.id)) };
}

/** @param {Placed} parent */
function placeChildren(parent) {
	const children = parent.box.children(), scale = parent.width / parent.box.weight;
	const boxes = children.filter(box => box.weight * scale >= NARROWEST);
	const rest = new RestBox(parent.box, children.slice(boxes.length));
	let { x } = parent;

	if (rest.weight * scale >= 3 * NARROWEST)
		boxes.push(rest);
	return boxes.map(box => {
		const placed = placeChild(parent, box, x, box.weight * scale);

		x += placed.width;
		return placed;
	});
}

/** @param {CanvasRenderingContext2D} context @param {Placed} placed @param {string} colour */
function outline(context, { box, x, width }, colour) {
	context.strokeStyle = colour;
	context.lineWidth = 2;
	context.strokeRect(x + 1, box.depth * ROW + 1, Math.max(width - 3, 0.1), ROW - 3);
}

/** @param {CanvasRenderingContext2D} context @param {Placed} placed */
function hatch(context, { box, x, width }) {
	const y = box.depth * ROW;

	context.save();
	context.beginPath();
	context.rect(x, y, width, ROW - 1);
	context.clip();
	context.beginPath();
	for (let left = x - ROW; left < x + width; left += 8) {
		context.moveTo(left, y + ROW);
		context.lineTo(left + ROW, y);
	}
	context.strokeStyle = '#fff';
	context.globalAlpha *= 0.45;
	context.lineWidth = 2;
	context.stroke();
	context.restore();
}
