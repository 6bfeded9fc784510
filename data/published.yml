# What the two articles print, which the report sets beside its own results.

# Jack Werner's article.
season: 2016
cutoff: 15
home_odds: 1.17
first_test_season: 1998
teams: {
  BOS: 2.57, COL: 2.39, SEA: 2.28, DET: 2.28, CHC: 2.28, CLE: 2.27, TEX: 2.22, STL: 2.22, BAL: 2.22, TOR: 2.22,
  ARI: 2.20, WSN: 2.15, MIN: 2.13, PIT: 2.13, HOU: 2.11, LAA: 2.10, CIN: 2.08, LAD: 2.07, SFG: 2.06, NYY: 2.06,
  TBR: 2.03, CHW: 2.02, KCR: 2.01, SDP: 1.99, NYM: 1.93, OAK: 1.93, ATL: 1.93, MIA: 1.92, MIL: 1.92, PHI: 1.76,
}
pitchers: {
  Clayton Kershaw: 0.81, Rich Hill: 1.27, Drew Pomeranz: 1.36, Jose Quintana: 1.41, Jon Lester: 1.42,
  Johnny Cueto: 1.42, Jose Fernandez: 1.46, Kyle Hendricks: 1.47, Kevin Gausman: 1.48, Chris Tillman: 1.50,
}
accuracy: {Poisson: 0.528, Poisson + home: 0.551, Record: 0.509, Record + home: 0.550}
brier: {Poisson: 0.257, Poisson + home: 0.255, Record: 0.249, Record + home: 0.247}
# The games in which "Record + home" picks the visitors.
visitor_picks: 14
# Runs allowed a game in two pitchers' starts for one team.
examples:
  - {pitcher: James Shields, team: CHW, starts: 22, runs: 6.0}
  - {pitcher: Jose Quintana, team: CHW, starts: 32, runs: 3.1}

# Damon C. Roberts's article.
roberts:
  seasons: [2019, 2020, 2021, 2022, 2023, 2024]
  priors: {ability_sd: 1, home_sd: 1}
  margin_bins: [1, 2, 5]

# The daily forecast's own record: the last season that it was tuned on, and the last that had been seen when its
# statistics were chosen.
forecast: {last_tuning_season: 2015, last_seen_season: 2023}
