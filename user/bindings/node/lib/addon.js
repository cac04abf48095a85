// SPDX-License-Identifier: GPL-2.0-only OR MIT
'use strict';

/**
 * @typedef {object} Addon
 * @property {(pairs: string[]) => number} extend makes a set of the shown labels and these
 * @property {(set: number) => void} show 0 stands for no labels
 * @property {(set: number) => void} release
 */

/** @returns {Addon} one that does nothing if need be, since a program can do without labels */
function load() {
	try {
		if (process.platform === 'linux') return require('../build/stackpulse.node');
	} catch (error) {
		process.emitWarning(`profiles will have no labels: ${String(error).split('\n')[0]}; ` +
			'build the add-on with `npm rebuild stackpulse --ignore-scripts=false`', 'stackpulse');
	}
	return { extend: () => 0, show() {}, release() {} };
}

module.exports = load();
