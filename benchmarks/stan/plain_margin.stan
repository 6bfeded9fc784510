// The article's third formula as printed: one term a game, seven categories, flat cutpoints.
data {
  int<lower=1> games, teams;
  array[games] int<lower=1, upper=teams> home, away;
  array[games] int<lower=1, upper=7> category;  // 1 is a home blowout
}
parameters {
  vector[teams] alpha;
  real gamma;
  ordered[6] cut;
}
model {
  alpha ~ normal(0, 1);
  gamma ~ normal(0, 1);
  category ~ ordered_logistic(alpha[away] - alpha[home] + gamma, cut);
}
