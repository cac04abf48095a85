// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What data.c writes, and what this version of TypeScript lacks. Times are in nanoseconds.

interface Metric {
	name: string;
	title: string;
	noun: string;
	unit: 'nanoseconds' | 'bytes' | 'count';
	states: string[]; // the values of @state that it counts
	countsSamples: boolean;
	isLevel: boolean; // an amount at one instant, such as the live bytes
	coarsest?: number[]; // of the heap: each side's variance for a unit of weight, at most
	estimated: boolean;
	lackedBy: '' | 'A' | 'B'; // the side of a diff that did not record it
}

interface KeyData {
	name: string;
	dimension: number;
	values: string[]; // the first two are (none) and (unknown)
}

interface SourceFile {
	path: string;
	warning: string; // if it is missing, or may not be the one that was compiled
	lines: Record<number, string>; // only those near a frame's
}

interface Header {
	command: string;
	event: string;
	filter: string;
	caveats: string[];
	startEpochMs: number;
	startRestNs: number; // what that lacks
	byClock: boolean; // moments are named by the time of day
	from: number;
	to: number;
	sampleWeight: number; // 0 if samples differ in weight
	metrics: Metric[]; // those that were recorded, of which the first is that of the samples
	metric: string; // the one to open with
	inverted: boolean;
	groupBy: string[];
	sides: string[]; // the two names in a diff, and otherwise none
	basis?: 'total' | 'rate'; // how a diff compares time
	divisors: number[]; // of each side's weights, for that: its runs, or its seconds
	missing: number[]; // the part of each side that was lost or never sampled
	shares: boolean; // a diff opens with shares in place of time
	mismatch?: string; // a warning that the sides count CPU time differently
	heap?: { instant: number, notes: string[] }; // the last at which live blocks are known, and words on it
	sources?: SourceFile[]; // with --embed-source
	functions: string[];
	files: string[];
	dimensions: number;
	keys: KeyData[];
	spanNames: string[];
	spanPlaces: string[];
	tracks: { pid: string, tid: string, comm: string, spans: number }[];
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
	constructor(format: 'deflate');
}
