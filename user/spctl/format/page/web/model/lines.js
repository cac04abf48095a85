/* Totals by source line, as `spctl report --format lines` has them. */

/** @typedef {{frame: number, self: number, total: number}} Line one of the frames at it, and its weights */

class Lines {
	/** @param {Model} model */
	constructor(model) {
		const { stacks, samples } = model;

		this.model = model;
		/** @type {number[][]} for each function, its frames that have a file */
		this.framesOf = [];
		model.frames.function.forEach((id, frame) => {
			if (model.frames.file[frame])
				(this.framesOf[id] = this.framesOf[id] || []).push(frame);
		});
		/** For each sample, the node whose line has it as its own, and that node's frame. */
		this.owners = samples.length.some(Boolean) ? ownersOfWaits(model) : samples.node;
		this.ownerFrames = this.owners === samples.node ? null : this.owners.map(node => stacks.frame[node]);
		/** @type {WeakMap<Samples, Float64Array>} */
		this.selfByFrame = new WeakMap();
	}

	/** @param {Samples} samples */
	selfOfFrames(samples) {
		const { frames, stacks } = this.model, count = frames.file.length;
		const self = this.selfByFrame.get(samples) || (this.ownerFrames ?
			sumBy(this.ownerFrames, samples.weights, count) : sumBy(stacks.frame, samples.self, count));

		this.selfByFrame.set(samples, self);
		return self;
	}

	/**
	 * A line for each place that the frames are at, without weights yet.
	 * @param {number[]} frames
	 */
	gather(frames) {
		const { file, line: number, source } = this.model.frames;
		/** @type {Map<string, Line>} */
		const byPlace = new Map();
		/** @type {Map<number, Line>} */
		const byFrame = new Map();

		for (const frame of frames.filter(one => file[one])) {
			const place = `${file[frame]} ${number[frame]} ${source[frame]}`;
			const line = byPlace.get(place) || { frame, self: 0, total: 0 };

			byPlace.set(place, line);
			byFrame.set(frame, line);
		}
		return { lines: [...byPlace.values()], byFrame };
	}

	/**
	 * A function's lines with only their own weights, which is quick.
	 * @param {Samples} samples
	 * @param {number} id
	 */
	gatherSelf(samples, id) {
		const gathered = this.gather(this.framesOf[id] || []), self = this.selfOfFrames(samples);

		gathered.byFrame.forEach((line, frame) => line.self += self[frame]);
		return gathered;
	}

	/** @param {Samples} samples @param {number} id @returns {Line | undefined} */
	hottest(samples, id) {
		return this.gatherSelf(samples, id).lines.sort(hotterLine)[0];
	}

	/** @param {Samples} samples @param {number} id */
	ofFunction(samples, id) {
		const { stacks } = this.model, { lines, byFrame } = this.gatherSelf(samples, id);
		const indexes = new Map(lines.map((line, i) => [line, i]));
		const totals = sumOnce(stacks, samples, lines.length, node => {
			const line = stacks.function[node] === id && byFrame.get(stacks.frame[node]);

			return line ? Number(indexes.get(line)) : -1;
		});

		lines.forEach((line, i) => line.total = totals[i]);
		return lines.filter(line => line.total).sort(hotterLine);
	}

	/**
	 * Of only the samples in a box.
	 * @param {CallBox} box
	 */
	ofBox(box) {
		const { stacks, samples } = this.model, { weights } = box.tree.samples;
		const { lines, byFrame } = this.gather(box.nodes.map(node => stacks.frame[node]));
		const nodes = new Set(box.nodes), calls = box.path().slice(box.tree.keys.length);
		const add = (/** @type {number} */ node, /** @type {'self' | 'total'} */ kind, /** @type {number} */ more) => {
			const line = byFrame.get(stacks.frame[node]);

			if (line)
				line[kind] += more;
		};

		box.nodes.forEach((node, i) => add(node, 'total', box.weights[i]));
		for (const sample of lines.length ? box.stacks.members : []) {
			const owner = this.owners[sample];

			if (stacks.function[owner] === box.id &&
				(box.tree.inverted ? stacks.climb(samples.node[sample], calls) === owner : nodes.has(owner)))
				add(owner, 'self', weights[sample]);
		}
		return lines.sort(hotterLine);
	}
}

/**
 * Every wait ends in the scheduler, so its line is the one that entered the kernel.
 * @param {Model} model
 */
function ownersOfWaits({ stacks, samples, frames }) {
	const isOwn = FRAME_KINDS.map(kind => ['native', 'jit', 'interpreted'].includes(kind));
	const entered = new Uint32Array(stacks.end.length), owners = samples.node.slice();

	for (let node = 1; node < entered.length; node++)
		entered[node] = isOwn[frames.kind[stacks.frame[node]]] ? node : entered[stacks.parent[node]];
	for (let i = 0; i < owners.length; i++)
		if (samples.length[i])
			owners[i] = entered[owners[i]] || owners[i];
	return owners;
}

/** @param {Line} a @param {Line} b */
function hotterLine(a, b) {
	return b.self - a.self || b.total - a.total;
}
