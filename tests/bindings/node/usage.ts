// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Compiled against the installed package, for its types.
import { currentLabels, withLabels } from 'stackpulse';

export const result: Promise<string> = withLabels({ a: 1, b: undefined }, async (n: number) => `${n}`, 1);
export const labels: Record<string, string> = currentLabels();
// @ts-expect-error: an argument of the wrong type
withLabels({}, (n: number) => n, 'text');
// @ts-expect-error: an object would be shown as [object Object]
withLabels({ user: {} }, () => 0);
