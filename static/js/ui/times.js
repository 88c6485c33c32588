// Shows each <time data-style> in the reader's own zone and language, whenever one arrives.
const FORMATS = {
  date: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
  time: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
};

function localise() {
  for (const time of document.querySelectorAll("time[data-style]")) {
    const moment = new Date(time.dateTime);
    time.textContent = FORMATS[time.dataset.style].format(moment);
    time.title = FORMATS.time.format(moment);
    delete time.dataset.style;
  }
}

new MutationObserver(localise).observe(document.body, { childList: true, subtree: true });
localise();
