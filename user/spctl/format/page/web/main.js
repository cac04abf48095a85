// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Starts the page, and connects its controls and keys. */

/**
 * Undoes one thing, the narrowest first.
 * @param {Page} page
 */
function stepBack(page) {
	const { zoom, within, search, selected, range } = page.view;

	page.change(page.source.isOpen() ? { source: false } : zoom.length ? { zoom: [] } : within.length ? { within: [] } :
		search ? { search: '' } : selected ? { selected: '' } : range ? { range: null } : { where: [] });
}

/** @param {Page} page @returns {Record<string, () => void>} */
function actionsOf(page) {
	const metrics = page.model.header.metrics.map(metric => metric.name);
	const focus = (/** @type {string} */ selector) => () => {
		const target = document.querySelector(selector);

		if (target instanceof HTMLElement)
			target.focus();
	};

	return {
		'/': () => inputById('search').select(),
		l: focus('#find-value'),
		r: focus('#timeline'),
		g: focus('#flame'),
		f: focus('#functions tr[tabindex="0"]'),
		i: () => page.change(inversionOf(page.view)),
		n: () => page.finder.step(1),
		N: () => page.finder.step(-1),
		c: () => page.model.header.sources && page.change({ source: !page.view.source }),
		e: () => page.change({ large: !page.view.large }),
		m: () => page.change({ metric: metrics[(metrics.indexOf(page.view.metric) + 1) % metrics.length] }),
		s: () => page.model.isDiff && page.change({ shares: !page.view.shares }),
		t: () => page.change({ theme: page.colours.dark ? 'light' : 'dark' }),
		'?': () => /** @type {HTMLDialogElement} */ (byId('help')).showModal(),
		Escape: () => stepBack(page),
	};
}

/** @param {Page} page */
function connect(page) {
	const actions = actionsOf(page), search = inputById('search'), stack = inputById('stack');

	byId('invert').addEventListener('click', actions.i);
	byId('enlarge').addEventListener('click', actions.e);
	byId('shares').addEventListener('click', actions.s);
	byId('theme').addEventListener('click', actions.t);
	byId('show-help').addEventListener('click', actions['?']);
	byId('show-source').addEventListener('click', actions.c);
	byId('next').addEventListener('click', actions.n);
	byId('previous').addEventListener('click', actions.N);
	search.addEventListener('input', () => page.change({ search: search.value }, search.value && 'typing'));
	search.addEventListener('change', () => page.gesture = page.gesture === 'typing' ? '' : page.gesture);
	search.addEventListener('keydown', event => event.key === 'Enter' && page.finder.step(event.shiftKey ? -1 : 1));
	connectDivider();
	stack.addEventListener('change', () => page.change({ stack: stack.value }));
	page.systemIsDark.addEventListener('change', () => page.update(null));
	addEventListener('hashchange', () => page.followAddress());
	addEventListener('keydown', event => {
		const { target, key } = event;

		if (target instanceof HTMLInputElement && key === 'Escape' && !target.value)
			target.blur();
		if (!actions[key] || event.ctrlKey || event.metaKey || event.altKey ||
			(target instanceof Element && target.closest('input, select, dialog')))
			return;
		event.preventDefault();
		actions[key]();
	});
}

async function main() {
	try {
		const data = await unpack(byId('data').textContent || '');

		byId('page').hidden = false;
		connect(new Page(data));
		byId('status').hidden = true;
	} catch (error) {
		byId('page').hidden = true;
		byId('status').textContent =
			`This page cannot be shown (${error}). It needs to be whole, and a browser from 2023 or later.`;
		throw error;
	}
}

main();
