// Negative binomial runs, with pooled offence, defence, starter and park effects.
// The model is in the last block. The rest is a reparameterization, which leaves
// the posterior unchanged and saves a minute of sampling per season.
functions {
  // neg_binomial_2_log(log(exposure) + log_mean, exposure * shape), with lgamma
  // evaluated once for each unique pair of runs and exposure.
  real negative_binomial_lpmf(array[] int runs, vector log_mean, real shape,
                              vector exposure, matrix pairs) {
    vector[size(runs)] log_odds = log_mean - log(shape);
    vector[size(runs)] log1m_prob = -log(1 + exp(log_odds));
    vector[rows(pairs)] log_coefficient = lgamma(pairs[:, 1] + shape * pairs[:, 2])
                                          - lgamma(shape * pairs[:, 2]);
    return dot_product(pairs[:, 3], log_coefficient)
           + shape * dot_product(exposure, log1m_prob)
           + dot_product(to_vector(runs), log_odds + log1m_prob);
  }
  // Returns the effects for z, which is standard normal at any effect_sd if the log
  // likelihood is shift * effect - precision * effect^2 / 2. The effects' mean is
  // confounded with the level, so it keeps its prior scale.
  vector effects_jacobian(vector z, real effect_sd, vector precision, vector shift) {
    int n = size(z);
    real z_mean = sum(z) / n;
    vector[n] sd_ratio = sqrt(1 + rep_vector(square(effect_sd), n) .* precision);
    jacobian += n * log(effect_sd) + log(sum(sd_ratio)) - sum(log(sd_ratio));
    return effect_sd * (z_mean + (z - z_mean + effect_sd * (shift ./ sd_ratio)) ./ sd_ratio);
  }
}
data {
  int<lower=1> n_sides, n_teams, n_starters, n_parks;  // each game has two sides
  array[n_sides] int<lower=0> runs;
  vector<lower=0>[n_sides] exposure;  // innings batted, as a proportion of a regulation game
  vector<lower=-0.5, upper=0.5>[n_sides] at_home;  // 0 at a neutral site
  array[n_sides] int<lower=1, upper=n_teams> offence_index, defence_index;
  array[n_sides] int<lower=1, upper=n_starters> starter_index;  // n_starters if unknown
  array[n_sides] int<lower=1, upper=n_parks> park_index;  // n_parks if unknown
  int<lower=1> n_pairs;
  matrix[n_pairs, 3] pairs;  // runs, exposure, and the count of sides with both
  vector[2] level_prior, home_prior, shape_prior, spread_prior;  // mean and sd

  // The preconditioner, from the Laplace approximation.
  vector[7] location, scale;
  vector[n_teams] offence_precision, offence_shift, defence_precision, defence_shift;
  vector[n_starters] starter_precision, starter_shift, starter_weight, starter_cross_precision;
  vector[n_parks] park_precision, park_shift, park_weight;
  array[n_starters] int<lower=1, upper=n_teams> main_team;
}
transformed data {
  vector[n_starters] is_known_starter = 1 - one_hot_vector(n_starters, n_starters);
  vector[n_parks] is_known_park = 1 - one_hot_vector(n_parks, n_parks);
}
parameters {
  real<offset=location[1], multiplier=scale[1]> mean_log_runs;  // over all sides
  real<offset=location[2], multiplier=scale[2]> home_edge;
  real<offset=location[3], multiplier=scale[3]> log_shape;
  vector<offset=location[4:7], multiplier=scale[4:7]>[4] log_spread;
  vector[n_teams] offence_z, defence_z;
  vector[n_starters] starter_z;
  vector[n_parks] park_z;
}
transformed parameters {
  vector[4] spread = exp(log_spread);  // the sd of offence, defence, starter and park
  vector[n_teams] offence = effects_jacobian(offence_z, spread[1], offence_precision, offence_shift);
  vector[n_teams] defence = effects_jacobian(defence_z, spread[2], defence_precision, defence_shift);
  vector[n_starters] starter = effects_jacobian(starter_z, spread[3], starter_precision,
    starter_shift - starter_cross_precision .* (defence - sum(defence) / n_teams)[main_team]);
  vector[n_parks] park = effects_jacobian(park_z, spread[4], park_precision, park_shift);
  real level = mean_log_runs - sum(offence + defence) / n_teams
               - dot_product(starter_weight, starter) - dot_product(park_weight, park);
}
model {
  vector[n_sides] log_mean = level + home_edge * at_home
    + offence[offence_index] + defence[defence_index]
    + (is_known_starter .* starter)[starter_index] + (is_known_park .* park)[park_index];

  level ~ normal(level_prior[1], level_prior[2]);
  home_edge ~ normal(home_prior[1], home_prior[2]);
  log_shape ~ normal(shape_prior[1], shape_prior[2]);
  log_spread ~ normal(spread_prior[1], spread_prior[2]);
  offence ~ normal(0, spread[1]);
  defence ~ normal(0, spread[2]);
  starter ~ normal(0, spread[3]);
  park ~ normal(0, spread[4]);
  runs ~ negative_binomial(log_mean, exp(log_shape), exposure, pairs);
}
