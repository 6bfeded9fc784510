// The article's first two formulas as printed: one term a game, and an away win as the outcome.
data {
  int<lower=1> games, teams;
  array[games] int<lower=1, upper=teams> home, away;
  array[games] int<lower=0, upper=1> away_won;
  int<lower=0, upper=1> with_home;
}
parameters {
  vector[teams] alpha;
  real gamma;
}
model {
  alpha ~ normal(0, 1);
  gamma ~ normal(0, 1);
  away_won ~ bernoulli_logit(alpha[away] - alpha[home] + with_home * gamma);
}
