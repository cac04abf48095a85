/* The edge of the labels' panel, which mouse and keys move. */

const DIVIDER_STEP = 40;

function connectDivider() {
	const divider = byId('divider'), panel = byId('labels');
	/* The style sheet keeps it within bounds. */
	const resize = (/** @type {number} */ width) => byId('page').style.setProperty('--labels', `${width}px`);

	divider.addEventListener('pointerdown', event => event.button || divider.setPointerCapture(event.pointerId));
	divider.addEventListener('pointermove', event => {
		if (divider.hasPointerCapture(event.pointerId))
			resize(event.clientX - panel.getBoundingClientRect().left - divider.offsetWidth / 2);
	});
	divider.addEventListener('dblclick', () => byId('page').style.removeProperty('--labels'));
	divider.addEventListener('keydown', event => {
		if (!event.altKey && (event.key === 'ArrowLeft' || event.key === 'ArrowRight'))
			resize(panel.offsetWidth + (event.key === 'ArrowLeft' ? -DIVIDER_STEP : DIVIDER_STEP));
	});
	new ResizeObserver(() => divider.setAttribute('aria-valuenow',
		(100 * panel.offsetWidth / innerWidth).toFixed(0))).observe(panel);
}
