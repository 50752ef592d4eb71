// Prints, as JSON, the seconds that an HTML report takes to show its overview, and then each of its heavier views.
// Usage: node open_page.cjs PAGE FILE

const { withPage } = require("../tests/browser/browser.cjs");

const [report, file] = process.argv.slice(2);

withPage(report, async (page) => {
  /** @type {(place: string, selector: string) => Promise<number>} Timed in the page, until a frame has shown it. */
  const secondsToShow = (place, selector) =>
    page.evaluate(
      async ([place, selector]) => {
        const start = performance.now();
        location.hash = place;
        while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return (performance.now() - start) / 1000;
      },
      [place, selector],
    );

  await page.locator(".cards").waitFor();
  // The page is blank until it has drawn the overview.
  const painted = await page.waitForFunction(
    () => performance.getEntriesByName("first-contentful-paint")[0]?.startTime,
  );
  const seconds = {
    overview: Number(await painted.jsonValue()) / 1000,
    "a file that most tests run": await secondsToShow(`file=${file}&line=3`, ".inspector .tests li"),
    "riskiest functions": await secondsToShow("view=riskiest", "tbody .name"),
  };
  console.log(JSON.stringify(seconds));
});
