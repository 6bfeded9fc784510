// Davidson's (1970) model: Bradley and Terry's, with ties, which are likeliest
// between equal teams.
functions {
  // An away win, a tie and a home win have probabilities in the ratio
  // exp(-edge / 2) : exp(log_tie) : exp(edge / 2).
  real davidson_lpmf(array[] int home_wins, vector ties, vector away_wins,
                     vector edge, real log_tie) {
    vector[size(edge)] wins = to_vector(home_wins);
    vector[size(edge)] log_total = log(2 * cosh(edge / 2) + exp(log_tie));
    return dot_product(wins - away_wins, edge) / 2 + sum(ties) * log_tie
           - dot_product(wins + ties + away_wins, log_total);
  }
}
data {
  int<lower=2> teams;
  int<lower=0> pairings;  // the games of one host and one guest share a row
  array[pairings] int<lower=1, upper=teams> home, away;
  vector<lower=0, upper=1>[pairings] at_home;  // 0 at a neutral site
  array[pairings] int<lower=0> home_wins;
  vector<lower=0>[pairings] ties, away_wins;
  real<lower=0> ability_sd, home_sd;
  int<lower=0, upper=1> learn_spread;  // if so, ability_sd scales its prior
  int<lower=0, upper=1> centred;  // the same posterior, faster with many games
}
parameters {
  sum_to_zero_vector[teams] z;  // only differences in ability are identified
  array[learn_spread] real<lower=0> spread;
  real home_edge, log_tie;
}
transformed parameters {
  vector[teams] ability = z * (centred ? 1 : learn_spread ? spread[1] : ability_sd);
}
model {
  z ~ normal(0, centred ? spread[1] : 1);
  if (centred) target += log(spread[1]);  // z has teams - 1 dimensions
  spread ~ normal(0, ability_sd);
  home_edge ~ normal(0, home_sd);
  log_tie ~ normal(-1, 2);
  home_wins ~ davidson(ties, away_wins,
    ability[home] - ability[away] + home_edge * at_home, log_tie);
}
