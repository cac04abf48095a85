// SPDX-License-Identifier: GPL-2.0-only OR MIT
/** Labels for the stackpulse profiler. */
module stackpulse {
    exports stackpulse;
}
