// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Everything that the user has chosen, and its form as a URL fragment. */

/**
 * @typedef {{key: string, value: string, negated: boolean}} Condition
 * @typedef {{from: number, to: number}} Period
 * @typedef {object} View
 * @property {string} metric
 * @property {Condition[]} where
 * @property {Period | null} range
 * @property {string[]} group
 * @property {string} stack the key that colours the timeline
 * @property {boolean} inverted
 * @property {boolean} shares a diff compares them, and not time
 * @property {boolean} large the flame graph has the others' room too
 * @property {number[]} zoom the ids of the boxes from the root down
 * @property {number[]} within the functions of the zoom before it was inverted, to whose samples the graph keeps
 * @property {boolean} source it is shown in the flame graph's place
 * @property {string} search
 * @property {string} selected a function
 * @property {string} sort a column, after a minus if its order is reversed, or '' for the usual one
 * @property {string} theme or '' for the system's
 */

const FLAGS = /** @type {const} */ (['inverted', 'large', 'shares', 'source']);
const PATHS = /** @type {const} */ (['zoom', 'within']);
const PLAIN_FIELDS = /** @type {const} */ (['stack', 'search', 'selected', 'sort', 'theme']);

/** @param {Model} model @returns {View} */
function firstView(model) {
	const { metric, groupBy, inverted, shares } = model.header;

	return {
		metric, where: [], range: null, group: groupBy,
		stack: groupBy.length ? groupBy[0] : model.mostTellingKey(),
		inverted, shares, large: false, source: false, zoom: [], within: [], search: '', selected: '',
		sort: '', theme: '',
	};
}

/**
 * It holds only what differs from the first view.
 * @param {View} view
 * @param {View} first
 */
function fragmentOf(view, first) {
	const fields = new URLSearchParams();

	if (view.metric !== first.metric)
		fields.set('metric', view.metric);
	for (const { key, value, negated } of view.where)
		fields.append(negated ? 'not' : 'only', `${key}=${value}`);
	if (view.range) {
		fields.set('from', String(view.range.from / 1e9));
		fields.set('to', String(view.range.to / 1e9));
	}
	if (String(view.group) !== String(first.group))
		fields.set('group', String(view.group));
	for (const name of FLAGS)
		if (view[name] !== first[name])
			fields.set(name, view[name] ? '1' : '0');
	for (const name of PATHS)
		if (view[name].length)
			fields.set(name, view[name].map(id => id.toString(36)).join('.'));
	for (const name of PLAIN_FIELDS)
		if (view[name] !== first[name])
			fields.set(name, view[name]);
	return `#${String(fields).replace(/%3D|%40|%2C/g, decodeURIComponent)}`;
}

/**
 * A key holds no = or comma: those are escaped.
 * @param {URLSearchParams} fields
 * @param {string} name
 */
function conditionsIn(fields, name) {
	return fields.getAll(name).filter(text => text.includes('=')).map(text => ({
		key: text.slice(0, text.indexOf('=')),
		value: text.slice(text.indexOf('=') + 1),
		negated: name === 'not',
	}));
}

/** @param {URLSearchParams} fields @param {Header} header */
function rangeIn(fields, header) {
	const [from, to] = ['from', 'to'].map(name => Math.round(parseFloat(fields.get(name) || '') * 1e9));
	const range = { from: isFinite(from) ? from : header.from, to: isFinite(to) ? to : header.to };

	return (isFinite(from) || isFinite(to)) && range.from < range.to && !header.sides.length ? range : null;
}

/** @param {string} fragment @param {View} first @param {Header} header */
function viewOf(fragment, first, header) {
	const fields = new URLSearchParams(fragment.slice(1));
	const list = (/** @type {string} */ name, /** @type {string} */ separator) =>
		(fields.get(name) || '').split(separator).filter(Boolean);
	/** @type {View} */
	const view = {
		...first,
		metric: header.metrics.map(metric => metric.name).find(name => name === fields.get('metric')) || first.metric,
		where: [...conditionsIn(fields, 'only'), ...conditionsIn(fields, 'not')],
		range: rangeIn(fields, header),
		group: fields.has('group') ? list('group', ',') : first.group,
	};

	for (const name of PATHS)
		view[name] = list(name, '.').map(id => parseInt(id, 36));
	for (const name of FLAGS)
		view[name] = fields.has(name) ? fields.get(name) === '1' : first[name];
	for (const name of PLAIN_FIELDS)
		view[name] = fields.get(name) || first[name];
	return view;
}

/**
 * The inverted graph has the same samples as the zoomed one, and inverting again gives that back.
 * @param {View} view
 * @returns {Partial<View>}
 */
function inversionOf({ inverted, zoom, within, group }) {
	const groups = zoom.slice(0, group.length);

	return {
		inverted: !inverted,
		zoom: groups.length === group.length ? [...groups, ...within] : groups,
		within: zoom.slice(group.length),
	};
}
