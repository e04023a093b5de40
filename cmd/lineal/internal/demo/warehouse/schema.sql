CREATE TABLE field.visits (bird text, island text, mass_g integer, flipper_mm integer, notes text);

CREATE VIEW lab.birds AS
SELECT bird, island, avg(mass_g) AS mass_g, avg(flipper_mm) AS flipper_mm
FROM field.visits
GROUP BY bird, island;
