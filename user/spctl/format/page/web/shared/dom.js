// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Makes elements. Text from the recording only ever becomes text nodes and attributes' values. */

/** @typedef {Node | string | false} Child */

/**
 * @param {string} spec a tag and its classes, as in 'span.name.dim'
 * @param {Record<string, string | boolean | ((event: MouseEvent) => void)>} properties attributes and listeners
 * @param {Child[]} children
 */
function element(spec, properties = {}, ...children) {
	const [tag, ...classes] = spec.split('.'), made = document.createElement(tag);

	made.classList.add(...classes);
	for (const [name, value] of Object.entries(properties)) {
		if (typeof value === 'function')
			made.addEventListener(name, /** @type {EventListener} */ (value));
		else
			made.setAttribute(name, String(value));
	}
	fill(made, ...children);
	return made;
}

/** @param {string} spec @param {Child[]} children */
function plain(spec, ...children) {
	return element(spec, {}, ...children);
}

/**
 * The focus stays on whatever has the same data-id afterwards, or else goes to what has taken its place.
 * @param {Element} parent
 * @param {Child[]} children
 */
function fill(parent, ...children) {
	const focused = document.activeElement;
	const id = focused && focused !== parent && parent.contains(focused) ? focused.getAttribute('data-id') : null;
	const stops = () => id === null ? [] : [...parent.querySelectorAll('[data-id]')];
	const place = stops().findIndex(stop => stop === focused);

	parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(child => child !== false)));
	const after = stops();
	const heir = after.find(stop => stop.getAttribute('data-id') === id) || after[Math.min(place, after.length - 1)];

	if (heir instanceof HTMLElement)
		heir.focus({ preventScroll: true });
}

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} colour */
function swatch(colour) {
	const made = plain('span.swatch');

	made.style.background = colour;
	return made;
}

/**
 * Shades the element's background from the left.
 * @param {HTMLElement} made
 * @param {number} share
 */
function withBar(made, share) {
	made.classList.add('bar');
	made.style.setProperty('--share', `${100 * share}%`);
	return made;
}

/** @param {{clientX: number, clientY: number}} near @param {Child[]} children */
function showTip(near, ...children) {
	const tip = byId('tip'), gap = 14;

	fill(tip, ...children);
	tip.hidden = false;
	const below = near.clientY + gap + tip.offsetHeight < innerHeight;
	const x = clamp(near.clientX + gap, 4, document.documentElement.clientWidth - tip.offsetWidth - 4);
	const y = below ? near.clientY + gap : Math.max(near.clientY - gap - tip.offsetHeight, 4);

	tip.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
}

function hideTip() {
	byId('tip').hidden = true;
}

/** @param {Child} name @param {string[]} figures */
function tipRow(name, ...figures) {
	return plain('div.row', plain('span.name', name), ...figures.map(text => plain('span.figure', text)));
}
