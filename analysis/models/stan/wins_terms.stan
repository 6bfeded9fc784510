// wins.stan with covariates and groups of pooled effects, such as starters.
data {
  int<lower=2> teams;
  int<lower=0> pairings;  // a row a game, if there is any covariate or effect
  array[pairings] int<lower=1, upper=teams> home, away;
  vector<lower=0, upper=1>[pairings] at_home;  // 0 at a neutral site
  array[pairings] int<lower=0> games, home_wins;
  real<lower=0> ability_sd, home_sd, effect_scale;
  int<lower=0, upper=1> learn_spread;  // if so, ability_sd scales its prior

  int<lower=0> n_covariates, n_groups, n_levels, n_entries, n_means;
  matrix[pairings, n_covariates] covariates;  // home less away
  vector<lower=0>[n_covariates] coefficient_sd;
  array[n_levels] int<lower=1, upper=n_groups> level_group;
  // A sparse matrix of pairings by levels: +1 for the home side's, -1 for the away's.
  vector[n_entries] entry_weight;
  array[n_entries] int entry_level;
  array[pairings + 1] int entry_start;

  // These only make sampling faster: a sparse matrix of each team's mean use of
  // each level, a rough estimate of each team's strength, and its precision.
  vector[n_means] mean_weight;
  array[n_means] int mean_level;
  array[teams + 1] int mean_start;
  vector[teams] estimate;
  real<lower=0> information;
}
transformed data {
  int is_row_per_game = pairings > 0 && min(games) == 1 && max(games) == 1;
  real sd_unit = 4 / sqrt(n_entries + 100);  // a rough posterior sd, to speed up warm-up
  real home_unit = inv_sqrt(inv_square(home_sd) + dot_product(to_vector(games), at_home) / 4);
}
parameters {
  sum_to_zero_vector[teams] z;  // only differences in ability are identified
  array[learn_spread] real<lower=0> spread;
  vector<multiplier=coefficient_sd / sqrt(pairings)>[n_covariates] coefficient;
  // The sign cancels in `effect`. An sd near 0 mixes faster this way than as a log.
  array[n_groups] real<multiplier=sd_unit> signed_sd;
  vector[n_levels] effect_z;
  real<multiplier=home_unit> home_edge;
}
transformed parameters {
  vector[n_levels] effect = to_vector(signed_sd[level_group]) .* effect_z;
  // z is ability, standardised by its approximate posterior given the effects.
  real prior_sd = learn_spread ? spread[1] : ability_sd;
  real posterior_sd = inv_sqrt(inv_square(prior_sd) + information);
  vector[teams] ability = estimate;
  if (n_levels) ability -= csr_matrix_times_vector(
    teams, n_levels, mean_weight, mean_level, mean_start, effect);
  ability = information * square(posterior_sd) * (ability - mean(ability))
            + posterior_sd * z;
}
model {
  vector[pairings] edge = ability[home] - ability[away] + home_edge * at_home;
  if (n_covariates) edge += covariates * coefficient;
  if (n_levels) edge += csr_matrix_times_vector(
    pairings, n_levels, entry_weight, entry_level, entry_start, effect);

  ability ~ normal(0, prior_sd);
  // ability has teams - 1 dimensions; the second term is the Jacobian from z.
  target += log(prior_sd) + (teams - 1) * log(posterior_sd);
  spread ~ normal(0, ability_sd);
  home_edge ~ normal(0, home_sd);
  coefficient ~ normal(0, coefficient_sd);
  signed_sd ~ normal(0, effect_scale);
  effect_z ~ std_normal();
  // For single games the two are the same, and the first is much faster.
  if (is_row_per_game) home_wins ~ bernoulli_logit(edge);
  else home_wins ~ binomial_logit(games, edge);
}
generated quantities {
  array[n_groups] real effect_sd = abs(signed_sd);
}
