// SPDX-License-Identifier: GPL-2.0-only OR MIT
'use strict';

const witness = require('./witness.node');

/** @returns {string} the labels that a profiler would find now, as KEY=VALUE, sorted */
module.exports = () => witness.published().split('\n').slice(0, -1).sort().join(' ');
