// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Holds the view, and brings each part of the page up to date with it. */

class Page {
	/** @param {Sections} data */
	constructor(data) {
		this.model = new Model(data);
		this.first = firstView(this.model);
		this.view = viewOf(location.hash, this.first, this.model.header);
		this.systemIsDark = matchMedia('(prefers-color-scheme: dark)');
		/* update() sets these before anything reads them. */
		/** @type {Colours} */
		this.colours;
		/** @type {Chosen} */
		this.chosen;
		/** @type {Legend} */
		this.legend;
		/** @type {Search | null} */
		this.search = null;
		/** That of the last change. */
		this.gesture = '';
		this.labels = new LabelPanel(this);
		this.flame = new Flame(this);
		this.table = new FunctionTable(this);
		this.finder = new Finder(this);
		this.source = new SourceView(this);
		this.timeline = this.model.isDiff ? null : new Timeline(this);
		this.spans = this.model.header.tracks.length ? new Spans(this, data) : null;
		byId('time').hidden = !this.timeline;
		byId('shares').hidden = !this.model.isDiff;
		byId('spans').hidden = !this.spans;
		byId('show-source').hidden = !this.model.header.sources;
		showRecording(this.model);
		this.update(null);
		this.correctAddress();
	}

	/** Negative if there is none. */
	selectedId() {
		return this.view.selected ? this.model.header.functions.indexOf(this.view.selected) : -1;
	}

	/** @param {number} weight */
	amount(weight) {
		return amountText(this.model.metric(this.view.metric), weight);
	}

	/**
	 * Each change is a step in the browser's history.
	 * @param {Partial<View>} changes
	 * @param {string} gesture changes in a row with the same one, such as the letters of a search, are one step
	 */
	change(changes, gesture = '') {
		const view = { ...this.view, ...changes }, continues = gesture && gesture === this.gesture;

		if (fragmentOf(view, this.first) === fragmentOf(this.view, this.first))
			return;
		this.gesture = gesture;
		this.show(view);
		history[continues ? 'replaceState' : 'pushState'](null, '', fragmentOf(this.view, this.first));
	}

	followAddress() {
		this.gesture = '';
		this.show(viewOf(location.hash, this.first, this.model.header));
		this.correctAddress();
	}

	/** Takes a zoom that leads nowhere out of it. */
	correctAddress() {
		const asked = viewOf(location.hash, this.first, this.model.header);

		if (PATHS.some(name => asked[name].length !== this.view[name].length))
			history.replaceState(null, '', fragmentOf(this.view, this.first));
	}

	/** @param {View} view */
	show(view) {
		const old = this.view, hadFocus = document.activeElement !== document.body;

		this.view = view;
		hideTip();
		this.update(old);
		const focused = document.activeElement;

		/* What had the focus has gone, and left nothing in its place. */
		if (hadFocus && (!focused || focused === document.body || !focused.getClientRects().length))
			byId(this.source.isOpen() ? 'show-source' : 'flame').focus({ preventScroll: true });
	}

	/** @param {string} name */
	toggleGroup(name) {
		const { group, stack } = this.view;

		this.change(group.includes(name) ? { group: group.filter(other => other !== name), zoom: [] } :
			{ group: [...group, name], stack: group.length ? stack : name, zoom: [] });
	}

	/**
	 * Works out again only what depends on a field that differs from the old view's.
	 * @param {View | null} old
	 */
	update(old) {
		const { model, view } = this;
		const differs = (/** @type {(keyof View)[]} */ ...fields) =>
			!old || fields.some(field => JSON.stringify(old[field]) !== JSON.stringify(view[field]));
		const filtered = differs('metric', 'where'), narrowed = filtered || differs('range', 'shares');

		if (differs('theme'))
			this.applyTheme();
		if (differs('search'))
			this.search = view.search ? new Search(model, view.search) : null;
		if (narrowed) {
			this.chosen = new Chosen(model, view);
			this.table.build();
		}
		if (filtered || differs('stack'))
			this.legend = new Legend(model.key(view.stack), this.chosen);
		if (narrowed || differs('group', 'inverted', 'within'))
			this.flame.build();
		this.dropStaleZoom();
		if (narrowed || differs('group', 'inverted', 'within', 'search'))
			this.finder.reset();
		if (differs('metric'))
			showWarnings(this);
		if (narrowed || differs('group', 'stack', 'theme'))
			this.labels.show();
		showChoices(this);
		showControls(this);
		showFlameKey(this);
		this.finder.show();
		this.table.show();
		showDetails(this);
		this.source.show();
		this.updateTime(filtered || differs('stack'));
		this.flame.layOut();
		if (differs('zoom', 'group', 'inverted'))
			this.flame.reveal();
		this.flame.draw();
	}

	/** A filter may have taken the zoomed box away, and a link may name one that never was. */
	dropStaleZoom() {
		const { view, flame } = this;

		if (view.within.length && !flame.roots[0].weight) {
			view.within = [];
			flame.build();
		}
		view.zoom = flame.roots[0].follow(view.zoom).path();
	}

	/** @param {boolean} restack */
	updateTime(restack) {
		if (this.timeline) {
			if (restack)
				this.timeline.build();
			this.timeline.showKey();
			this.timeline.draw();
		}
		if (this.spans) {
			this.spans.build();
			this.spans.draw();
		}
	}

	applyTheme() {
		const dark = this.view.theme ? this.view.theme === 'dark' : this.systemIsDark.matches;

		document.documentElement.dataset.theme = dark ? 'dark' : 'light';
		this.colours = new Colours();
	}
}
