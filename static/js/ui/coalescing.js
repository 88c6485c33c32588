/**
 * A function that runs `task`, never two at once. Calls made during a run share one further run,
 * so each caller's promise settles after a run that began after its call.
 */
export function coalesced(task) {
  let current = Promise.resolve();
  let next = null;
  return () => {
    next ??= current
      .catch(() => {})
      .then(() => {
        next = null;
        return (current = task());
      });
    return next;
  };
}
