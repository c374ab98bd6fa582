CREATE TABLE orders (id bigint PRIMARY KEY, total_cents bigint NOT NULL, currency char(3) NOT NULL);
