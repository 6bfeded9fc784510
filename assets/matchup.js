// The matchup form. an.matchup embeds probabilities or expected runs, which are converted as in an.run_chances.
const source = document.getElementById("matchup-data");
const league = JSON.parse(source.textContent);
const SIDES = ["away", "home"];
const MAX_RUNS = 400;

function computeRunDistribution(mean) {
  const ratio = mean / (mean + league.shape);
  const probabilities = [(1 - ratio) ** league.shape];
  for (let runs = 1; runs <= MAX_RUNS; runs++) {
    probabilities.push((probabilities[runs - 1] * ratio * (runs - 1 + league.shape)) / runs);
  }
  return probabilities;
}

function computeOutscoreProbability(distribution, opponentDistribution) {
  let cumulative = 0;
  return distribution.reduce((total, probability, runs) => total + probability * (cumulative += opponentDistribution[runs - 1] ?? 0), 0);
}

// Returns the home win probability, which is NaN for unconnected teams, and each side's expected runs if known.
function predictGame(homeName, awayName, homeStarter = "", awayStarter = "") {
  const home = league.teams.indexOf(homeName);
  const away = league.teams.indexOf(awayName);
  if (league.chances) return { probability: league.chances[home][away] ?? NaN };
  const runs = {
    home: (league.against.away[away][awayStarter]?.[home] ?? NaN) * (league.factors.home[home][homeStarter]?.[away] ?? 1),
    away: (league.against.home[home][homeStarter]?.[away] ?? NaN) * (league.factors.away[away][awayStarter]?.[home] ?? 1),
  };
  const distribution = computeRunDistribution(runs.home);
  const opponentDistribution = computeRunDistribution(runs.away);
  const odds = (league.homeOdds * computeOutscoreProbability(distribution, opponentDistribution)) / computeOutscoreProbability(opponentDistribution, distribution);
  return { runs, probability: odds / (1 + odds) };
}

function computeSeriesProbability(probabilities) {
  let winDistribution = [1];
  for (const p of probabilities) {
    winDistribution = [...winDistribution, 0].map((probability, wins) => probability * (1 - p) + (winDistribution[wins - 1] ?? 0) * p);
  }
  return winDistribution.slice((probabilities.length + 1) / 2).reduce((a, b) => a + b);
}

const titles = league.hosted ? { away: "Away team", home: "Home team" } : { away: "First team", home: "Second team" };
const formatPicker = (side) => `
  <div class="side ${side}">
    <label>${titles[side]} <select name="${side}" class="form-select"></select></label>
    <label class="starter">Starter <select name="${side}Starter" class="form-select" aria-label="${titles[side]}’s starter"></select></label>
  </div>`;
const formatContest = (name) => `
  <div class="contest" data-contest="${name}">
    ${SIDES.map((side) => `<p class="${side}"><span data-team="${side}"></span> <output name="${side}${name}"></output></p>`).join("")}
    <div class="split" aria-hidden="true"><div></div></div>
  </div>`;
// Without autocomplete, the browser restores no old choice of its own over the one in the URL.
source.insertAdjacentHTML("afterend", `
  <form class="matchup" autocomplete="off">
    <div class="sides">${formatPicker("away")}<button type="button" name="swap" class="btn">⇄ Swap</button>${formatPicker("home")}</div>
    <p class="unavailable" role="status" hidden></p>
    <p class="apart" role="status">No chain of games links these two teams, so they cannot be compared.</p>
    <div class="outcome">
      <p class="question">Who wins the game?</p>${formatContest("Game")}
      <p class="runs">Expected runs: <span data-team="away"></span> <output name="awayRuns"></output>,
        <span data-team="home"></span> <output name="homeRuns"></output></p>
      <label class="question">Who wins a <select name="bestOf" class="form-select"></select> series?</label>${formatContest("Series")}
    </div>
  </form>`);
const form = source.nextElementSibling;
const fields = form.elements;

const listStarters = (team) => Object.keys(league.against?.home[league.teams.indexOf(team)] ?? {}).filter(Boolean);
const formatPercent = (probability) => `${(100 * probability).toFixed(1)}%`;

// Returns the requested choice with each invalid value replaced by a default.
function validateChoice(requested) {
  const isTeam = (team) => league.teams.includes(team);
  const home = [requested.home, ...league.first.filter((team) => team !== requested.away)].find(isTeam);
  const away = [requested.away, ...league.first].find((team) => isTeam(team) && team !== home);
  const validateStarter = (team, name) => (listStarters(team).includes(name) ? name : "");
  return {
    away, awayStarter: validateStarter(away, requested.awayStarter),
    home, homeStarter: validateStarter(home, requested.homeStarter),
    bestOf: ["3", "5", "7"].includes(requested.bestOf) ? requested.bestOf : "7",
  };
}

// Names each team or starter of requested that the form replaced by a default.
function reportUnavailable(requested) {
  const names = ["away", "awayStarter", "home", "homeStarter"].filter((name) => requested[name] && requested[name] !== choice[name]);
  const notice = form.querySelector(".unavailable");
  notice.textContent = `Not available here: ${names.map((name) => requested[name]).join(", ")}. The form shows its default instead.`;
  notice.hidden = !names.length;
}

const urlChoice = Object.fromEntries(new URLSearchParams(location.search));
let choice = validateChoice(urlChoice);
reportUnavailable(urlChoice);

function updateForm() {
  const firstGame = predictGame(choice.home, choice.away, choice.homeStarter, choice.awayStarter);
  const later = { H: predictGame(choice.home, choice.away).probability, A: 1 - predictGame(choice.away, choice.home).probability };
  const seriesProbability = computeSeriesProbability([...league.patterns[choice.bestOf]].map((venue, n) => (n ? later[venue] : firstGame.probability)));

  for (const side of SIDES) {
    const starters = listStarters(choice[side]).map((name) => new Option(name, name));
    fields[`${side}Starter`].replaceChildren(new Option("Usual starters", ""), ...starters);
    fields[`${side}Starter`].parentElement.hidden = !starters.length;
    fields[`${side}Runs`].value = firstGame.runs?.[side].toFixed(2) ?? "";
    for (const label of form.querySelectorAll(`[data-team=${side}]`)) label.textContent = choice[side];
  }
  for (const [name, value] of Object.entries(choice)) fields[name].value = value;
  for (const [name, probability] of [["Game", firstGame.probability], ["Series", seriesProbability]]) {
    fields[`home${name}`].value = formatPercent(probability);
    fields[`away${name}`].value = formatPercent(1 - probability);
    form.querySelector(`[data-contest=${name}] .split div`).style.width = formatPercent(1 - probability);
  }
  form.querySelector(".runs").hidden = !firstGame.runs;
  form.querySelector(".outcome").hidden = isNaN(seriesProbability);
  form.querySelector(".apart").hidden = !isNaN(seriesProbability);
}

function applyChoice(requested) {
  choice = validateChoice(requested);
  setUrlParameters(choice);
  reportUnavailable(choice);
  updateForm();
}

function swapSides() {
  applyChoice({ ...choice, home: choice.away, away: choice.home, homeStarter: choice.awayStarter, awayStarter: choice.homeStarter });
}

const byName = [...league.teams].sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
for (const side of SIDES) fields[side].append(...byName.map((team) => new Option(team, team)));
fields.bestOf.append(...[3, 5, 7].map((games) => new Option(`best-of-${games}`, games)));
fields.swap.addEventListener("click", swapSides);
form.addEventListener("change", ({ target }) => {
  const requested = { ...choice, [target.name]: target.value };
  if (requested.home === requested.away) swapSides();
  else applyChoice(requested);
});
updateForm();
