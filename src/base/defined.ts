/** The same fields, less those that are `undefined`: what is unknown is absent. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const known = {} as Fields;
  for (const name of Object.keys(fields) as (keyof Fields)[])
    if (fields[name] !== undefined) known[name] = fields[name];
  return known;
}
