def send(invoice, mailer):
    mailer.send(invoice)
