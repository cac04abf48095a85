// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the package uses of Node, so that checking it needs no download.

declare module 'node:async_hooks' {
	export function createHook<Resource>(callbacks: {
		init(id: number, type: string, trigger: number, resource: Resource): void;
		before(id: number): void;
		after(id: number): void;
	}): { enable(): void };
	export function executionAsyncResource(): Record<symbol, any>;
}

declare module '*.node';

declare const process: {
	platform: string;
	emitWarning(warning: string, type: string): void;
};
