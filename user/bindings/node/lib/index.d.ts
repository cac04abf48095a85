// SPDX-License-Identifier: GPL-2.0-only OR MIT

/** Values are converted with `String()`. A key whose value is `undefined` is left out. */
export type Labels = Readonly<Record<string, string | number | bigint | boolean | null | undefined>>;

/**
 * Calls `fn` with `labels` added to those in force, and returns its result. Whatever `fn` starts
 * has the labels too, wherever an `AsyncLocalStorage` would have its store.
 */
export function withLabels<Result, Arguments extends unknown[]>(
	labels: Labels, fn: (...args: Arguments) => Result, ...args: Arguments): Result;

/** Returns a copy of the labels in force, such as to send to a worker. */
export function currentLabels(): Record<string, string>;
