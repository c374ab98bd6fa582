version: 1
title: Tally
