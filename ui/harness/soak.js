// Works the page as a person would, with no debugger attached: one keeps what it has seen.
(turnsPerSession) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shows = (selector, text) => all(selector).at(-1)?.textContent.includes(text);
  const press = (target, key, more) =>
    target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, ...more }));

  async function until(holds) {
    do await new Promise((resume) => setTimeout(resume, 50));
    while (!holds());
  }

  async function work(turn) {
    if (turn % turnsPerSession === 0) press(document.body, "n", { ctrlKey: true });
    await until(() => all("main textarea").length > 0);
    all("main textarea").at(-1).focus();
    document.execCommand("insertText", false, `Task ${turn}`);
    await until(() => true);
    press(document.activeElement, "Enter");
    await until(() => shows("[data-row=text]", `print(${turn})`) && !all("[data-activity]").length);
    await until(() => all("[data-row]").at(-1).dataset.row === "changes");
    all("[data-row=changes] button")
      .findLast((button) => button.textContent === "Review")
      .click();
    await until(() => shows("[role=dialog]", `print(${turn})`));
    press(document.activeElement, "Escape");
    await until(() => all("[role=dialog]").length === 0);
    for (const at of turn % 5 === 4 ? [-1, 0] : []) {
      all("nav [title^=Task]").at(at).click();
      await until(() => all("[data-row=changes]").length > 0);
    }
  }

  void (async () => {
    for (let turn = 0; ; turn++) await work(turn);
  })();
};
