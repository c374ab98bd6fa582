export const CartTotal = ({ cents }: { cents: number }) => <p>{(cents / 100).toFixed(2)}</p>;
