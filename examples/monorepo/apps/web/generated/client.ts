export const getOrder = (id: number) => fetch(`/orders/${id}`);
