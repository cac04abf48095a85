/* Says what the search has found, and goes from one matching box to the next. */

/** The part of the flame graph's width that a match gets, so that its name can be read. */
const LEAST_MATCH = 0.08;

class Finder {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		/** @type {ReturnType<Search['paths']> | null} found at the first step */
		this.found = null;
		this.at = -1;
		/** @type {Box | null} */
		this.current = null;
	}

	reset() {
		this.found = this.current = null;
		this.at = -1;
	}

	/** @param {1 | -1} direction */
	step(direction) {
		const { search, flame, view } = this.page;

		if (!search)
			return;
		const [root] = flame.roots, { paths } = this.found = this.found || search.paths(root.tree);

		if (paths.length) {
			this.at = (Math.max(this.at, direction > 0 ? -1 : 0) + direction + paths.length) % paths.length;
			this.current = root.follow(paths[this.at]);
			this.page.change({ zoom: zoomToShow(this.current, root.follow(view.zoom)), source: false }, 'finding');
			flame.goTo(this.current);
		}
		this.show();
	}

	show() {
		const { search, model, chosen } = this.page, { found } = this;

		byId('steps').hidden = !search;
		if (!search) {
			fill(byId('matched'));
			return;
		}
		const amounts = model.isDiff ?
			chosen.sides.map((side, i) => chosen.measure.text(chosen.compared(search.weight(side), i))) :
			[shareText(shareOf(search.weight(chosen.samples), chosen.samples.total))];

		fill(byId('matched'), `${amounts.join(' → ')} matched`, search.isPattern && plain('span.dim', ' as a pattern'));
		fill(byId('step'), found !== null && `${this.at + 1} of ${found.paths.length}${found.more ? '+' : ''}`);
	}
}

/**
 * The present zoom if it shows the box well, and otherwise the widest that does.
 * @param {Box} box
 * @param {Box} zoomed
 */
function zoomToShow(box, zoomed) {
	let widest = box;

	while (widest !== zoomed && widest.parent && box.weight >= LEAST_MATCH * widest.parent.weight)
		widest = widest.parent;
	return widest.path();
}
