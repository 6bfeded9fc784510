// An ordered logit on the margin, from an away blowout to a home blowout.
// The home edge lies in the cutpoints, which are symmetric at a neutral site.
functions {
  // Stan's ordered_logistic, for counts of games between two cutpoints.
  real ordered_games_lpmf(array[] int games, vector edge, vector low, vector high) {
    return dot_product(to_vector(games),
                       log(inv_logit(high - edge) - inv_logit(low - edge)));
  }
  // The cutpoints that give equal teams these outcome probabilities.
  vector compute_cutpoints(vector shares) {
    return logit(head(cumulative_sum(shares), size(shares) - 1));
  }
}
data {
  int<lower=2> teams, categories;
  int<lower=0> pairings;  // games with the same sides and outcome share a row
  array[pairings] int<lower=1, upper=teams> home, away;
  array[pairings] int<lower=0> games;
  array[pairings] int<lower=1, upper=2 * categories> low, high;  // index `ends`
  matrix[categories, (categories + 1) %/% 2] evenly;  // halves a margin's share
  real<lower=0> ability_sd, home_sd;
  int<lower=0, upper=1> learn_spread;  // if so, ability_sd scales its prior
  int<lower=0, upper=1> centred;  // the same posterior, faster with many games
}
parameters {
  sum_to_zero_vector[teams] z;  // only differences in ability are identified
  array[learn_spread] real<lower=0> spread;
  simplex[categories] outcome_shares;  // between equal teams, with a flat prior
  simplex[cols(evenly)] margin_shares;  // likewise at a neutral site, whoever won
}
transformed parameters {
  vector[teams] ability = z * (centred ? 1 : learn_spread ? spread[1] : ability_sd);
  vector[categories - 1] cut = compute_cutpoints(outcome_shares);
  vector[categories - 1] neutral_cut = compute_cutpoints(evenly * margin_shares);
  // Minus the cutpoint between losing and winning, or the mean of two around a tie.
  real home_edge = -(cut[categories %/% 2] + cut[(categories + 1) %/% 2]) / 2;
}
model {
  vector[2 * categories] ends = append_row(append_row(cut, neutral_cut),
    [negative_infinity(), positive_infinity()]');
  vector[pairings] edge = ability[home] - ability[away];
  z ~ normal(0, centred ? spread[1] : 1);
  if (centred) target += log(spread[1]);  // z has teams - 1 dimensions
  spread ~ normal(0, ability_sd);
  home_edge ~ normal(0, home_sd);
  games ~ ordered_games(edge, ends[low], ends[high]);
}
