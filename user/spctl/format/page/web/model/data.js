// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Unpacks the data in the page: named sections, each of JSON or of variable-length numbers. */

class Sections {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		const sizes = new DataView(bytes.buffer);

		/** @type {Map<string, {count: number, body: Uint8Array}>} */
		this.sections = new Map();
		for (let at = 0; at < bytes.length;) {
			const end = bytes.indexOf(0, at), start = end + 9;
			const name = new TextDecoder().decode(bytes.subarray(at, end));
			const count = sizes.getUint32(end + 1, true);

			at = start + sizes.getUint32(end + 5, true);
			this.sections.set(name, { count, body: bytes.subarray(start, at) });
		}
	}

	/**
	 * A section without numbers is left out.
	 * @param {string} name
	 */
	find(name) {
		return this.sections.get(name) || { count: 0, body: new Uint8Array(0) };
	}

	/** @returns {Header} */
	header() {
		return JSON.parse(new TextDecoder().decode(this.find('header').body));
	}

	/** @param {string} name */
	ids(name) {
		const { count, body } = this.find(name);

		return new Uint32Array(body.length === count ? body : this.amounts(name));
	}

	/** @param {string} name */
	amounts(name) {
		const { count, body } = this.find(name);
		const numbers = new Float64Array(count);

		for (let i = 0, at = 0; i < count; i++) {
			let number = 0, scale = 1;

			for (; body[at] & 0x80; scale *= 0x80)
				number += (body[at++] & 0x7f) * scale;
			numbers[i] = number + body[at++] * scale;
		}
		return numbers;
	}

	/**
	 * Each is stored as a step from the last, with the sign in the lowest bit.
	 * @param {string} name
	 */
	steps(name) {
		const numbers = this.amounts(name);

		for (let i = 0, number = 0; i < numbers.length; i++)
			numbers[i] = number += numbers[i] & 1 ? -(numbers[i] + 1) / 2 : numbers[i] / 2;
		return numbers;
	}
}

/** @param {string} base64 */
async function unpack(base64) {
	const text = atob(base64), packed = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	const stream = new Response(packed).body;

	if (!stream)
		throw new Error('there is no data');
	const plain = new Response(stream.pipeThrough(new DecompressionStream('deflate')));

	return new Sections(new Uint8Array(await plain.arrayBuffer()));
}

/**
 * The first index in [low, high) whose number is at least the wanted one, or high.
 * @param {ArrayLike<number>} sorted
 * @param {number} wanted
 */
function lowerBound(sorted, wanted, low = 0, high = sorted.length) {
	while (low < high) {
		const middle = (low + high) >>> 1;

		if (sorted[middle] < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
