// Starts the page.

function unfoldForPrint() {
  const folded = document.querySelectorAll("details:not([open], .case, .on-screen, .on-screen *)");
  for (const fold of folded) fold.open = true;
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
}

addEventListener("beforeprint", unfoldForPrint);
addEventListener("beforeprint", extendForPrint);
document.querySelectorAll(".copyable").forEach(withButtons);
document.querySelectorAll(".example").forEach(markDifference);
try {
  const data = await loadData();
  assignCells(data);
  for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
  drawFindingPictures(data);
  await followAddress(data);
  document.body.classList.add("ready");
} catch (error) {
  const words = `The grid could not be drawn. The file may be cut off, or the browser older than 2023. (${error})`;
  document.getElementById("grid").append(element("p", { class: "notice damage" }, words));
  throw error;
}
